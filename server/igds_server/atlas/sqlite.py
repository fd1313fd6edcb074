"""An atlas in one SQLite file."""

import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path

from igds.errors import IgdsError
from igds.private import private_folder
from igds.protocol import Code, RefusedError
from igds_server.atlas.store import Atlas, outwait_readers
from igds_server.atlas.tables import Tables
from igds_server.search.exact import ExactIndex

APPLICATION_ID = int.from_bytes(b"IGDS")
WAIT_FOR_WRITER_S = 60
LONG_LOG_BYTES = 16 << 20
CHECKPOINT_WAIT_MS = 200
"""Enough for searches to finish. A learner or a backup is outwaited by trying again."""


class SqliteAtlas(Atlas):
    def __init__(self, location: str, create: bool) -> None:
        self.path = Path(location).expanduser().resolve()
        self.location, self.name = str(self.path), self.path.name
        self.index = ExactIndex(self.path.parent)
        self._log = Path(f"{self.path}-wal")
        self._idle: list[sqlite3.Connection] = []
        # SQLite makes rival writers poll; within one process they can queue.
        self._writer = threading.Lock()
        if self.path.is_dir():
            raise IgdsError(f"{location} is a folder, and an atlas is a file")
        if create and not self.path.exists():
            private_folder(self.path.parent)
            self.path.touch(0o600)  # SQLite gives its journals the same permissions.
        if not self.path.is_file():
            raise IgdsError(f"there is no atlas at {location}; `igds-server index` makes one")
        try:
            self._recognise(create)
        except BaseException:
            self.close()
            raise

    def _recognise(self, create: bool) -> None:
        with self._connection() as connection:
            blank = not connection.execute("SELECT 1 FROM sqlite_master").fetchall()
            if blank and create:
                self.path.chmod(0o600)
                # Large pages waste less around rows of a few kilobytes, and load tiles faster.
                connection.executescript("PRAGMA page_size = 16384; PRAGMA journal_mode = WAL")
        if blank and create:
            with self.locked() as tables:
                if not tables.query("SELECT 1 FROM sqlite_master"):
                    tables.query(f"PRAGMA application_id = {APPLICATION_ID}")
                    tables.create(int="INTEGER", blob="BLOB")
                    ExactIndex.create(tables)
        with self.reading() as tables:
            if tables.value("PRAGMA application_id") != APPLICATION_ID:
                raise IgdsError(f"{self.name} is not an atlas")

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def reading(self) -> AbstractContextManager[Tables]:
        return self._transaction("BEGIN")

    @contextmanager
    def locked(self) -> Iterator[Tables]:
        with self._writer, self._transaction("BEGIN IMMEDIATE") as tables:
            yield tables
        with suppress(OSError, RefusedError):  # The change is safe in the log, whatever follows.
            if self._log.stat().st_size > LONG_LOG_BYTES:
                self._empty_log()

    def _empty_log(self) -> bool:
        """In place of SQLite's automatic checkpoints, which wait for nobody.

        Searches that overlap would keep those from ever finishing. And before SQLite 3.51.3, one
        that runs beside another connection's commit can corrupt the file ("the WAL-reset bug").
        """
        with self._writer, self._connection() as connection:
            connection.execute(f"PRAGMA busy_timeout = {CHECKPOINT_WAIT_MS}")
            try:
                blocked, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            finally:
                connection.execute(f"PRAGMA busy_timeout = {1000 * WAIT_FOR_WRITER_S}")
        return not blocked

    def learning(self) -> AbstractContextManager[object]:
        return nullcontext()

    def takes_writes(self, tables: Tables) -> bool:
        return self._may_write()

    def _may_write(self) -> bool:
        return os.access(self.path, os.W_OK) and os.access(self.path.parent, os.W_OK)

    def scrub(self) -> None:
        # `secure_delete` zeroes a deleted row, but not the copies left behind when pages were
        # rebalanced. Emptying a table zeroes its pages whole, so the cases are written anew.
        with self.locked() as tables:
            tables.query("CREATE TABLE kept AS SELECT * FROM cases")
            tables.query("DELETE FROM cases")
            tables.query("INSERT INTO cases SELECT * FROM kept")
            tables.query("DROP TABLE kept")
        outwait_readers(self._empty_log)

    def seal(self) -> None:
        """Makes it read-only and as small as it can be, and readable from a read-only folder."""
        with self.writing() as tables:
            tables.facts().sealed = True
        self.close()
        with self._connection() as connection:
            connection.executescript("PRAGMA journal_mode = DELETE; VACUUM")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Tables]:
        with self._connection() as connection, connection:
            connection.execute(begin)
            yield Tables(connection.execute)

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            try:
                yield connection
            finally:
                self._idle.append(connection)
        except sqlite3.Error as error:
            kind = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if kind == sqlite3.SQLITE_NOTADB:
                raise IgdsError(f"{self.name} is not an atlas") from None
            code: Code = "busy" if kind == sqlite3.SQLITE_BUSY else "failed"
            raise RefusedError(code, f"{self.name}: {error}") from error

    def _connect(self) -> sqlite3.Connection:
        # A reader of a write-ahead log needs a file beside the atlas, unless nothing can write.
        # That of a protected atlas would be left behind, protected too, and bar every later change.
        frozen = not self._may_write() and not self._log.exists()
        connection = sqlite3.connect(
            f"{self.path.as_uri()}?{'immutable=1' if frozen else 'mode=rw'}",
            uri=True,
            timeout=WAIT_FOR_WRITER_S,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            connection.executescript(
                "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;"
                "PRAGMA trusted_schema = OFF; PRAGMA wal_autocheckpoint = 0"
            )
        except sqlite3.Error:
            connection.close()
            raise
        return connection
