"""A review on disk: one SQLite file of steps, written as they happen by one writer at a time."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Self

import msgspec
from filelock import FileLock, Timeout

from igds.bench.categories import Rules
from igds.bench.exhibit import Exhibit
from igds.bench.review import AnyStep, Counted, Found, Review
from igds.errors import IgdsError
from igds.folders import data_folder
from igds.listing import is_picture
from igds.private import private_folder

SUFFIX = ".igds"
FORMAT = 1
_APPLICATION_ID = int.from_bytes(b"IGDR")
_SCHEMA = f"""
    PRAGMA application_id = {_APPLICATION_ID};
    PRAGMA user_version = {FORMAT};
    CREATE TABLE review (specimen TEXT, started TEXT, software TEXT, rules BLOB);
    CREATE TABLE writer AS SELECT '' AS token;
    CREATE TABLE steps (
        id INTEGER PRIMARY KEY, batch INTEGER, kind TEXT, at TEXT, step BLOB, entry INTEGER,
        exhibit BLOB
    );
    CREATE INDEX exhibits ON steps (entry);
    CREATE INDEX batches ON steps (batch);
"""
_UNDOABLE = ("Counted", "Ruled", "Diagnosed")
_FINAL = ("Signed", "Reopened", "Enrolled")


def reviews_folder(*, practice: bool = False) -> Path:
    return data_folder() / ("practice-reviews" if practice else "reviews")


def new_review_path(*, practice: bool = False) -> Path:
    """Named by time, because a specimen's id may identify a patient."""
    name = f"{datetime.now():%Y-%m-%d-%H%M%S}-{secrets.token_hex(2)}{SUFFIX}"
    return reviews_folder(practice=practice) / name


def is_review(path: Path) -> bool:
    """A scan's review may have any name."""
    if path.suffix == SUFFIX or not path.is_file() or is_picture(path):
        return path.suffix == SUFFIX
    with path.open("rb") as file:
        return file.read(6) == b"SQLite"


class InUseError(IgdsError):
    """Another window has the review open for writing."""


class ReviewFile:
    """Use `create` or `open`. `review` is always what the file holds.

    The lock says that a writer is alive, and the token in the file says which one may write. So a
    window that a dropped connection left running can be displaced without its help.
    """

    def __init__(self, path: Path, lock: FileLock | None) -> None:
        self.path = path
        self._lock = lock
        self._token = secrets.token_hex(8)
        self._logging = False
        with self._errors():
            self._db = sqlite3.connect(path.absolute())
            try:
                self._check_format()
                if lock:
                    self._db.execute("PRAGMA journal_mode = WAL")  # One sync a step, not three.
                    self._logging = True
                    with self._db:
                        self._db.execute("UPDATE writer SET token = ?", (self._token,))
                self.review = self._replay()
            except BaseException:
                self.close()
                raise

    @classmethod
    def create(cls, path: Path, specimen: str, rules: Rules) -> Self:
        try:
            private_folder(path.parent)
            path.touch(mode=0o600, exist_ok=False)
            with closing(sqlite3.connect(path)) as db, db:
                db.executescript(f"BEGIN; {_SCHEMA}")
                row = (specimen, _now(), version("igds"), msgspec.json.encode(rules))
                db.execute("INSERT INTO review VALUES (?, ?, ?, ?)", row)
        except FileExistsError:
            raise IgdsError(f"{path} exists, and a review is never overwritten") from None
        except (OSError, sqlite3.Error) as error:
            raise IgdsError(f"Can't start the review {path}: {error}") from error
        return cls.open(path, write=True)

    @classmethod
    def open(cls, path: Path, *, write: bool = False, take_over: bool = False) -> Self:
        if not path.is_file():
            raise IgdsError(f"There is no review at {path}")
        lock = FileLock(f"{path.resolve()}.lock", mode=0o600) if write else None
        try:
            if lock:
                lock.acquire(blocking=False)
        except Timeout:
            if not take_over:
                raise InUseError(f"{path.name} is open in another window") from None
        except OSError as error:
            raise IgdsError(f"Can't write the review {path}: {error.strerror}") from error
        return cls(path, lock)

    def add(self, *steps: AnyStep, exhibit: Exhibit | None = None) -> None:
        """Store steps as one change, which `undo` takes back together."""
        at = _now()
        blob = exhibit and msgspec.msgpack.encode(exhibit)
        with self._writing():
            (batch,) = self._db.execute("SELECT coalesce(max(batch), 0) + 1 FROM steps").fetchone()
            for step in steps:
                entry = step.entry.id if blob and isinstance(step, Found | Counted) else None
                row = (batch, type(step).__name__, at, msgspec.json.encode(step), entry, blob)
                self._db.execute("INSERT INTO steps VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)
        for step in steps:
            self.review.apply(step, datetime.fromisoformat(at))

    def undo(self) -> list[AnyStep]:
        """Take back the user's last change, and return it. Signing and enrolling are final."""
        with self._writing():
            last = self._db.execute(
                "SELECT batch, kind FROM steps WHERE kind IN (?, ?, ?, ?, ?, ?) ORDER BY id DESC",
                _UNDOABLE + _FINAL,
            ).fetchone()
            if last is None or last[1] in _FINAL:
                return []
            rows = self._db.execute("SELECT step FROM steps WHERE batch = ?", last[:1]).fetchall()
            self._db.execute("DELETE FROM steps WHERE batch = ?", last[:1])
        self.review = self._replay()
        return [_STEP.decode(step) for (step,) in rows]

    def exhibit(self, entry: int) -> Exhibit | None:
        """The picture and measurements of an entry, unless it was counted by eye."""
        query = "SELECT exhibit FROM steps WHERE entry = ? ORDER BY id DESC"
        with self._errors():
            row = self._db.execute(query, (entry,)).fetchone()
            return msgspec.msgpack.decode(row[0], type=Exhibit) if row else None

    def is_writer(self) -> bool:
        with self._errors():
            return bool(
                self._db.execute("SELECT token = ? FROM writer", (self._token,)).fetchone()[0]
            )

    def close(self) -> None:
        if self._logging:
            # SQLite can't read a file in WAL mode from a read-only folder, such as an archive.
            with suppress(sqlite3.Error):  # Another window has it open.
                self._db.execute("PRAGMA journal_mode = DELETE")
        self._db.close()
        if self._lock and self._lock.is_locked:
            self._lock.release()
            with suppress(OSError):
                Path(self._lock.lock_file).unlink()

    def _check_format(self) -> None:
        if self._db.execute("PRAGMA application_id").fetchone() != (_APPLICATION_ID,):
            raise IgdsError(f"{self.path} is not a review")
        (found,) = self._db.execute("PRAGMA user_version").fetchone()
        if found != FORMAT:
            raise IgdsError(f"{self.path} has format {found}, and this IGDS reads format {FORMAT}")

    def _replay(self) -> Review:
        specimen, started, software, rules = self._db.execute("SELECT * FROM review").fetchone()
        rules = msgspec.json.decode(rules, type=Rules)
        review = Review(specimen, datetime.fromisoformat(started), software, rules)
        for at, step in self._db.execute("SELECT at, step FROM steps ORDER BY id"):
            review.apply(_STEP.decode(step), datetime.fromisoformat(at))
        return review

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._errors(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            if not self.is_writer():
                raise IgdsError("Not saved: another window has taken over this review")
            yield

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, msgspec.DecodeError) as error:
            raise IgdsError(f"Can't use the review {self.path}: {error}") from error


_STEP: msgspec.json.Decoder[AnyStep] = msgspec.json.Decoder(AnyStep)


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")
