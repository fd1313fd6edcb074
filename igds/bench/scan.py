"""Every nucleated cell in a specimen's fields, found and classed."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from igds.analysis import Task, measure_cells, on_all_cores
from igds.bench.exhibit import Exhibit
from igds.bench.overlap import Fingerprint, Seen, fingerprint
from igds.bench.review import Entry, Found
from igds.bench.review_file import ReviewFile
from igds.client.session import Client
from igds.errors import IgdsError
from igds.packing import make_probe
from igds.protocol import Suggestion
from igds.vision.cell import Box


class Place(NamedTuple):
    image: Path
    box: Box


@dataclass(frozen=True)
class Sighting:
    place: Place
    exhibit: Exhibit
    suggestion: Suggestion
    duplicate_of: Place | None = None
    """This same cell in an earlier field, which is the one to count."""
    supersedes: Place | None = None
    """This same cell in an earlier field that cut it, so that this is the one to count."""


def scan(
    tasks: Sequence[Task], client: Client, jobs: int | None = None, *, aside: bool = False
) -> Generator[list[Sighting] | IgdsError]:
    """Each field's cells, or what is wrong with it, in order. Closing it stops the workers."""
    seen: Seen[Place] = Seen()
    with closing(on_all_cores(_examine, tasks, jobs, aside=aside)) as fields:
        for task, cells in zip(tasks, fields, strict=True):
            if isinstance(cells, IgdsError):
                yield cells
                continue
            sightings = [_sight(task.path, *cell, seen, client) for cell in cells]
            # Only now, because two cells of one field are never the same.
            for sighting, (_, cell) in zip(sightings, cells, strict=True):
                if sighting.duplicate_of is None:
                    seen.add(sighting.place, cell)
            yield sightings


def add_sighting(file: ReviewFile, sighting: Sighting, atlas: str) -> None:
    """Stores it as unreviewed. `atlas` is the name and version of the atlas that was asked."""
    twin = _entry_at(file, sighting.duplicate_of or sighting.supersedes)
    entry = Entry(
        file.review.next_id,
        str(sighting.place.image.resolve()),
        sighting.place.box,
        sighting.suggestion,
        atlas,
        scale=sighting.exhibit.probe.scale,
    )
    # A cut sighting that the reviewer has already counted stays the one to count.
    if twin and (sighting.duplicate_of or twin.category):
        entry = replace(entry, duplicate_of=twin.id)
    file.add(Found(entry), exhibit=sighting.exhibit)
    if twin and sighting.supersedes and twin.verdict == "unreviewed":
        file.add(Found(replace(twin, duplicate_of=entry.id)))


def _examine(task: Task) -> list[tuple[Exhibit, Fingerprint]]:
    return [
        (Exhibit.of(cell, make_probe(cell, measurements)), fingerprint(cell))
        for cell, measurements in measure_cells(task)
    ]


def _sight(
    image: Path, exhibit: Exhibit, cell: Fingerprint, seen: Seen[Place], client: Client
) -> Sighting:
    place, suggestion = Place(image, exhibit.box), client.search(exhibit.probe).suggestion
    twin, better = seen.take_twin(cell) or (None, False)
    if better:
        return Sighting(place, exhibit, suggestion, supersedes=twin)
    return Sighting(place, exhibit, suggestion, duplicate_of=twin)


def _entry_at(file: ReviewFile, place: Place | None) -> Entry | None:
    if place is None:
        return None
    wanted = str(place.image.resolve()), place.box
    entries = reversed(file.review.entries.values())
    return next((entry for entry in entries if (entry.image, entry.box) == wanted), None)
