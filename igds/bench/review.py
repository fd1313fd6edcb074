"""A specimen's review: the steps that were taken, and what they add up to."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from igds.bench.categories import Rules
from igds.protocol import AtlasInfo, CaseSuggestion, Suggestion
from igds.vision.cell import Box, ScaleSource

Verdict = Literal["unreviewed", "accepted", "overruled", "by hand", "left out"]
"""`by hand` is a cell counted with no suggestion to accept or overrule."""


class Entry(Struct, frozen=True):
    """One cell of a review. Counted by eye, it has no image, box or picture."""

    id: int
    image: str | None = None
    box: Box | None = None
    suggestion: Suggestion | None = None
    atlas: str | None = None
    """The name and version of the atlas that made the suggestion."""
    duplicate_of: int | None = None
    """The entry that seems to be this same cell, in an overlapping field."""
    category: str | None = None
    verdict: Verdict = "unreviewed"
    scale: ScaleSource | None = None

    @property
    def confidence(self) -> float:
        """The suggested class's score, or 0 for no decision."""
        if self.suggestion is None or self.suggestion.label is None:
            return 0.0
        return self.suggestion.scores.get(self.suggestion.label, 0.0)


def atlas_version(atlas: AtlasInfo) -> str:
    return f"{atlas.name}, revision {atlas.revision}, measurements {atlas.version}"


class Step(Struct, frozen=True, tag=True):
    pass


class Sourced(Step, frozen=True):
    """More of the specimen's fields: absolute paths of files or folders."""

    paths: tuple[str, ...]


class Found(Step, frozen=True):
    """A scan found a cell."""

    entry: Entry


class Unread(Step, frozen=True):
    """A scan couldn't use a picture, so the count lacks its cells."""

    image: str
    why: str


class Counted(Step, frozen=True):
    entry: Entry


class Ruled(Step, frozen=True):
    rules: Rules


class Judged(Step, frozen=True):
    case: CaseSuggestion


class Diagnosed(Step, frozen=True):
    diagnosis: str
    basis: str


class Enrolled(Step, frozen=True):
    entry: int
    label: str | None
    """None until the diagnosis is known."""
    by_diagnosis: bool


class Signed(Step, frozen=True):
    name: str


class Reopened(Step, frozen=True):
    reason: str


class SetAside(Step, frozen=True):
    """The user chose not to resume, so it is not offered again."""


AnyStep = (
    Sourced
    | Found
    | Unread
    | Counted
    | Ruled
    | Judged
    | Diagnosed
    | Enrolled
    | Signed
    | Reopened
    | SetAside
)


@dataclass(frozen=True)
class Signature:
    name: str
    at: datetime


@dataclass(frozen=True)
class Amendment:
    at: datetime
    reason: str
    change: str


@dataclass
class Review:
    specimen: str
    started: datetime
    software: str
    rules: Rules
    sources: tuple[str, ...] = ()
    entries: dict[int, Entry] = field(default_factory=dict)
    unread: dict[str, str] = field(default_factory=dict)
    """Why, for each picture that a scan failed on and that has given no cell since."""
    case: CaseSuggestion | None = None
    diagnosis: Diagnosed | None = None
    enrolled: dict[int, Enrolled] = field(default_factory=dict)
    signatures: list[Signature] = field(default_factory=list)
    """The first signs the review; each later one signs the amendments before it."""
    amendments: list[Amendment] = field(default_factory=list)
    amending: str | None = None
    """The reason, while a signed review is open for amendment."""
    set_aside: bool = False

    @property
    def signed(self) -> bool:
        """Whether it is frozen, with a signature under every change."""
        return bool(self.signatures) and self.amending is None

    @property
    def atlases(self) -> list[str]:
        return sorted({entry.atlas for entry in self.entries.values() if entry.atlas})

    @property
    def unreviewed(self) -> list[Entry]:
        return [entry for entry in self.entries.values() if entry.verdict == "unreviewed"]

    @property
    def next_id(self) -> int:
        return next(reversed(self.entries), 0) + 1  # They are added in order.

    def decide(self, entry: Entry, category: str | None) -> Counted:
        """The step that counts a cell in a category, or with None leaves it out."""
        label = entry.suggestion and entry.suggestion.label
        verdict: Verdict
        if category is None:
            verdict = "left out"
        elif not label:
            verdict = "by hand"
        else:
            verdict = "accepted" if self.rules.category_of(label) == category else "overruled"
        return Counted(replace(entry, category=category, verdict=verdict))

    def apply(self, step: AnyStep, at: datetime) -> None:
        if self.signatures and (change := self._describe(step)):
            self.amendments.append(Amendment(at, self.amending or "filled in later", change))
        self.set_aside = isinstance(step, SetAside)
        match step:
            case Sourced():
                self.sources += step.paths
            case Found() | Counted():
                self.entries[step.entry.id] = step.entry
                self.unread.pop(step.entry.image or "", None)
            case Unread():
                self.unread[step.image] = step.why
            case Ruled():
                self.rules = step.rules
            case Judged():
                self.case = step.case
            case Diagnosed():
                self.diagnosis = step
            case Enrolled():
                self.enrolled[step.entry] = step
            case Signed():
                self.signatures.append(Signature(step.name, at))
                self.amending = None
            case Reopened():
                self.amending = step.reason

    def _describe(self, step: AnyStep) -> str | None:
        """The change that a step makes to a signed report."""
        match step:
            case Found(entry) | Counted(entry):
                before = self.entries.get(entry.id)
                old = (before.category or before.verdict) if before else "not counted"
                return f"Cell {entry.id}: {old} → {entry.category or entry.verdict}"
            case Ruled(rules):
                return f"Counting rules: {rules.differences(self.rules)}"
            case Diagnosed():
                return f"Diagnosis: {step.diagnosis}, by {step.basis}"
        return None
