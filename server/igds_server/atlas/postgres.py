"""An atlas in PostgreSQL, which any number of daemons can serve, from replicas too."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import partial

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from igds.errors import IgdsError
from igds.protocol import Code, RefusedError
from igds_server.atlas.store import Atlas, outwait_readers
from igds_server.atlas.tables import Row, Tables
from igds_server.search.vectors import VectorIndex

LEARNING_LOCK = int.from_bytes(b"IGDS")

PATIENCE = {"connect_timeout": 5, "tcp_user_timeout": 15_000, "keepalives_idle": 15}
"""Unless the address says otherwise. libpq itself would wait for hours on a host that is gone."""

# Beside lost connections: a replica that replays a newer model, or an index that was just replaced.
PASSING = (errors.UndefinedTable, errors.SerializationFailure, errors.DeadlockDetected)


class PostgresAtlas(Atlas):
    def __init__(self, location: str, create: bool) -> None:
        try:
            settings = PATIENCE | conninfo_to_dict(location)
        except psycopg.Error:  # Its message may quote the password.
            raise IgdsError("that is not a valid postgresql:// address") from None
        self.location, self.index = location, VectorIndex()
        self.name = f"database {settings.get('dbname', 'by default')}"
        self._dsn = make_conninfo("", **settings)
        self._idle: list[psycopg.Connection[Row]] = []
        try:
            self._recognise(create)
        except BaseException:
            self.close()
            raise

    def _recognise(self, create: bool) -> None:
        with self.reading() as tables:
            if tables.value("SELECT to_regclass('atlas')"):
                return
            if not create:
                raise IgdsError(
                    f"{self.name} has no atlas; `igds-server index` or `copy` makes one"
                )
            tables.query("CREATE EXTENSION IF NOT EXISTS vector")
            tables.create(int="BIGINT", blob="BYTEA")
            # The planner's statistics would keep samples of these, even after their removal.
            for column in ("name", "folded", "basis", "record"):
                tables.query(f"ALTER TABLE cases ALTER {column} SET STATISTICS 0")

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def reading(self) -> AbstractContextManager[Tables]:
        return self._transaction(psycopg.IsolationLevel.REPEATABLE_READ)

    @contextmanager
    def locked(self) -> Iterator[Tables]:
        with self._transaction(psycopg.IsolationLevel.READ_COMMITTED) as tables:
            tables.query("SET LOCAL lock_timeout = '60s'")
            if tables.value("SHOW synchronous_commit") == "off":
                tables.query("SET LOCAL synchronous_commit = local")
            tables.query("SELECT 1 FROM atlas FOR UPDATE")
            yield tables

    @contextmanager
    def learning(self) -> Iterator[None]:
        with self._transaction(psycopg.IsolationLevel.READ_COMMITTED) as tables:
            tables.query("SELECT pg_advisory_xact_lock(?)", LEARNING_LOCK)
            yield

    def takes_writes(self, tables: Tables) -> bool:
        allowed = "has_table_privilege('atlas', 'UPDATE')"
        return bool(
            tables.value(f"SELECT {allowed} AND NOT current_setting('transaction_read_only')::bool")
        )

    def scrub(self) -> None:
        with self._connection() as connection:
            ((now,),) = connection.execute("SELECT pg_current_xact_id()::xid::text")
            outwait_readers(partial(_rewrite_cases, connection, now))
            connection.execute("VACUUM cells, measurements, pictures, clips")

    @contextmanager
    def _transaction(self, isolation: psycopg.IsolationLevel) -> Iterator[Tables]:
        with self._connection() as connection:
            connection.isolation_level = isolation
            with connection.transaction():
                yield Tables(partial(_execute, connection))

    @contextmanager
    def _connection(self) -> Iterator[psycopg.Connection[Row]]:
        try:
            try:
                connection = self._idle.pop()
            except IndexError:
                # Plans are not kept, because the best one depends on the filters' values.
                connection = psycopg.connect(self._dsn, autocommit=True, prepare_threshold=None)
            try:
                yield connection
            finally:
                if not connection.closed:
                    self._idle.append(connection)
        except errors.QueryCanceled as error:
            raise RefusedError("late", f"{self.name} did not answer by the deadline") from error
        except psycopg.Error as error:
            lost = isinstance(error, psycopg.OperationalError) and not isinstance(
                error, errors.DiskFull
            )
            code: Code = "busy" if lost or isinstance(error, PASSING) else "failed"
            # Only the first line: the rest may quote a row.
            cause = str(error).partition("\n")[0]
            raise RefusedError(code, f"{self.name}: {cause}") from error


def _rewrite_cases(connection: psycopg.Connection[Row], removed_by: str) -> bool:
    # Even VACUUM FULL keeps the deleted rows that an older transaction might still read. With
    # `hot_standby_feedback`, a replica's counts too, through its slot or its sender of no database.
    older = (
        "SELECT 1 FROM (SELECT unnest(ARRAY[backend_xmin, backend_xid]) FROM pg_stat_activity "
        "WHERE pid <> pg_backend_pid() AND coalesce(datname = current_database(), TRUE) "
        "AND backend_type IS DISTINCT FROM 'autovacuum worker' "
        "UNION ALL SELECT xmin FROM pg_replication_slots) AS holders (oldest) "
        "WHERE age(oldest) > age(%s::xid)"
    )
    if connection.execute(older, [removed_by]).fetchone():
        return False
    its_file = "SELECT pg_relation_filenode('cases')"
    before = connection.execute(its_file).fetchone()
    connection.execute("SET lock_timeout = '1s'")  # Requests for records queue behind it.
    try:
        connection.execute("VACUUM FULL cases")
    except errors.LockNotAvailable:
        return False
    finally:
        connection.execute("RESET lock_timeout")
    if connection.execute(its_file).fetchone() == before:  # It skips a table with a mere warning.
        raise RefusedError("failed", "removed, but not erased: ask again as the tables' owner")
    return True


def _execute(connection: psycopg.Connection[Row], sql: str, values: Sequence[object]) -> list[Row]:
    cursor = connection.execute(sql.replace("?", "%s").encode(), values or None, binary=True)
    return cursor.fetchall() if cursor.description else []
