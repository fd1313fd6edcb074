"""Adding, relabelling and removing cells, and the rules that keep an atlas's labels sound.

Each runs in a writing transaction, checks before it writes, and can safely be repeated.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from hashlib import file_digest
from io import BufferedReader, BytesIO

import msgspec

from igds.attributes.attribute import Measurements
from igds.errors import IgdsError
from igds.protocol import Clip, Enrolled, RefusedError
from igds_server.atlas.store import Atlas
from igds_server.atlas.tables import Tables, sql_list
from igds_server.spelling import fold


class RuleError(IgdsError):
    """A change was refused before any of it was written, so the transaction can go on."""


@dataclass(frozen=True)
class NewCell:
    measurements: Measurements
    picture: bytes
    """As `igds_server.pictures` stores it."""
    fingerprint: bytes
    label: str | None
    diagnosis: bool = False
    case: str | None = None
    basis: str | None = None
    record: dict[str, str] = field(default_factory=dict)
    synthetic: bool = False
    digest: int = 0
    """Of the source file. With `region`, it lets indexing skip what it has already done."""
    region: str = ""
    clip: Clip | None = None


@contextmanager
def changing(atlas: Atlas) -> Iterator["Change"]:
    """The cells and their index change together."""
    with atlas.writing() as tables:
        if not tables.facts().measured_as_now:
            raise IgdsError("the atlas has been measured again by another release; restart")
        change = Change(tables)
        yield change
        if change.touched:
            tables.facts().changed = tables.facts().revision
            if not tables.facts().classes:
                tables.set_model(None)
                atlas.index.clear(tables)
            elif model := tables.model():
                atlas.index.update(tables, model, sorted(change.touched))


def digest_of(file: BytesIO | BufferedReader) -> int:
    return int.from_bytes(file_digest(file, "sha256").digest()[:8], "little", signed=True)


class Change:
    def __init__(self, tables: Tables) -> None:
        self.tables = tables
        self.facts = tables.facts()
        self.touched: set[int] = set()

    def add(self, cell: NewCell) -> Enrolled:
        if self.facts.cells and cell.synthetic != self.facts.synthetic:
            raise RuleError("real and synthetic cells can't share an atlas")
        case = self.tables.value("SELECT id FROM cases WHERE name = ?", cell.case)
        if cell.case and case is None:
            self._check_new_case(cell.case)
        label = cell.label and self._usual_spelling(cell.label)
        if label:
            self._check_kind(cell.diagnosis)
            if cell.diagnosis:
                self._check_diagnosis(label, cell.case, case)
        if twin := self._twin(cell, label, case):
            return twin
        number = self._next_id()
        case = self._keep_case(case, cell, number)
        row = (cell.digest, cell.region, cell.fingerprint, self._keep_clip(cell.clip))
        self.tables.insert("cells", number, case, label, self.facts.revision, *row)
        self.tables.insert("measurements", number, self.tables.pack(cell.measurements))
        self.tables.insert("pictures", number, cell.picture)
        self.facts.cells += 1
        self.facts.synthetic = cell.synthetic
        if label:
            self.facts.diagnoses = cell.diagnosis
            self._count(added=[label])
            self.touched.add(number)
        return Enrolled(number, case, new=True)

    def relabel(
        self, label: str, cell: int | None, case: int | str | None, basis: str | None
    ) -> dict[int, int]:
        """Returns each cell's id and its case's."""
        rows = self._select(cell, case)
        if not rows:
            raise RefusedError("missing", "the atlas has no such cell or case")
        self._check_kind(diagnosis=basis is not None)
        if basis:
            named = self.tables.value("SELECT name FROM cases WHERE id = ?", rows[0][1])
            if case is None or not named:
                raise RuleError("a diagnosis belongs to a whole case: name the case")
            self.tables.query("UPDATE cases SET basis = ? WHERE id = ?", basis, rows[0][1])
        self._set_label(rows, self._usual_spelling(label), diagnosis=basis is not None)
        return {number: owner for number, owner, _ in rows}

    def remove(self, cell: int | None, case: int | str | None) -> dict[int, int]:
        """Returns each cell's id and its case's. A case's record goes with its last cell."""
        rows = self._select(cell, case)
        among = sql_list(number for number, _, _ in rows)
        clips = self.tables.query(f"SELECT clip_id FROM cells WHERE id IN {among}")
        for table in ("cells", "measurements", "pictures"):
            self.tables.query(f"DELETE FROM {table} WHERE id IN {among}")
        for table, column, ids in (
            ("cases", "case_id", {owner for _, owner, _ in rows}),
            ("clips", "clip_id", {clip for (clip,) in clips if clip is not None}),
        ):
            self.tables.query(
                f"DELETE FROM {table} WHERE id IN {sql_list(ids)} "
                f"AND NOT EXISTS (SELECT 1 FROM cells WHERE {column} = {table}.id)"
            )
        self.facts.cells -= len(rows)
        self._count(removed=[label for _, _, label in rows])
        self.touched.update(number for number, _, label in rows if label)
        return {number: owner for number, owner, _ in rows}

    def _select(
        self, cell: int | None, case: int | str | None
    ) -> list[tuple[int, int, str | None]]:
        if (cell is None) == (case is None):
            raise RuleError("name either a cell or a case")
        if isinstance(case, str):
            where = "case_id = (SELECT id FROM cases WHERE name = ?)"
        else:
            where = "id = ?" if case is None else "case_id = ?"
        sql = f"SELECT id, case_id, label FROM cells WHERE {where}"
        return self.tables.query(sql, cell if case is None else case)

    def _twin(self, cell: NewCell, label: str | None, case: int | None) -> Enrolled | None:
        sql = "SELECT id, case_id, label FROM cells WHERE fingerprint = ?"
        for number, its_case, its_label in self.tables.query(sql, cell.fingerprint):
            if its_case != (case if cell.case else number):
                raise RuleError(f"this is cell {number} of the atlas, which has another case")
            if label and its_label and label != its_label:
                raise RuleError(f"this is cell {number} of the atlas, labelled {its_label}")
            if label and not its_label:
                self._keep_case(case, cell, number)
                self._set_label([(number, its_case, None)], label, cell.diagnosis)
            return Enrolled(number, its_case, new=False)
        return None

    def _check_kind(self, diagnosis: bool) -> None:
        if self.facts.classes and diagnosis != self.facts.diagnoses:
            raise RuleError(
                "this atlas's labels are diagnoses, and each needs a case and its basis"
                if self.facts.diagnoses
                else "this atlas's labels are kinds of cell; keep diagnoses in an atlas apart"
            )

    def _check_diagnosis(self, label: str, name: str | None, case: int | None) -> None:
        if not name:
            raise RuleError("a diagnosis needs a case")
        sql = "SELECT label FROM cells WHERE case_id = ? AND label <> ? LIMIT 1"
        if other := self.tables.value(sql, case, label):
            raise RuleError(f"the diagnosis of this case is {other}; relabel it to change that")

    def _check_new_case(self, name: str) -> None:
        # Guessing could merge two patients, or let one vote as two and be only half erased.
        if other := self.tables.value("SELECT id FROM cases WHERE folded = ?", fold(name)):
            raise RuleError(
                f"is this case {other} of the atlas? Their identifiers differ only in capitals or "
                "spacing: spell them alike, or clearly apart"
            )

    def _usual_spelling(self, label: str) -> str:
        if not fold(label):
            raise RuleError("a label can't be blank")
        return next((known for known in self.facts.classes if fold(known) == fold(label)), label)

    def _set_label(
        self, rows: list[tuple[int, int, str | None]], label: str, diagnosis: bool
    ) -> None:
        ids = [number for number, _, old in rows if old != label]
        sql = f"UPDATE cells SET label = ?, revision = ? WHERE id IN {sql_list(ids)}"
        self.tables.query(sql, label, self.facts.revision)
        self._count(added=[label] * len(rows), removed=[old for _, _, old in rows])
        self.facts.diagnoses = diagnosis
        self.touched.update(ids)

    def _count(self, added: Iterable[str] = (), removed: Iterable[str | None] = ()) -> None:
        counts = Counter(self.facts.classes) + Counter(added) - Counter(filter(None, removed))
        self.facts.classes = dict(sorted(counts.items()))

    def _next_id(self) -> int:
        self.facts.next_id += 1
        return self.facts.next_id - 1

    def _keep_case(self, case: int | None, cell: NewCell, number: int) -> int:
        if case is None:
            case = self._next_id() if cell.case else number
            if cell.case or cell.record:
                record = msgspec.msgpack.encode(cell.record)
                folded = cell.case and fold(cell.case)
                self.tables.insert("cases", case, cell.case, folded, cell.basis, record)
        elif cell.record or cell.basis:
            old = self.tables.value("SELECT record FROM cases WHERE id = ?", case)
            record = msgspec.msgpack.encode(msgspec.msgpack.decode(old) | cell.record)
            sql = "UPDATE cases SET record = ?, basis = COALESCE(?, basis) WHERE id = ?"
            self.tables.query(sql, record, cell.basis, case)
        return case

    def _keep_clip(self, clip: Clip | None) -> int | None:
        """Cells that share a clip share one copy of it."""
        if clip is None:
            return None
        number = digest_of(BytesIO(clip.data))
        if not self.tables.query("SELECT 1 FROM clips WHERE id = ?", number):
            self.tables.insert("clips", number, clip.suffix, clip.data)
        return number
