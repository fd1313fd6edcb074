"""`igds scan`: every nucleated cell in a specimen's fields."""

from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from igds.cli.options import Atlas, Jobs, Json, Pictures, PixelUm, Profile, Server
from igds.cli.searching import chosen_profile, reach_atlas
from igds.errors import IgdsError
from igds.output import print_failure, print_json, progress, say, warn

if TYPE_CHECKING:
    from igds.bench.review_file import ReviewFile
    from igds.bench.scan import Place, Sighting

Out = Annotated[
    Path | None,
    typer.Option(metavar="REVIEW", help="Start this review, for `igds open` and `igds report`."),
]
Specimen = Annotated[
    str | None,
    typer.Option(metavar="ID", help="The review's specimen. Default: the name of the review."),
]


def scan(
    images: Pictures,
    out: Out = None,
    specimen: Specimen = None,
    pixel_um: PixelUm = None,
    profile: Profile = None,
    atlas: Atlas = None,
    server: Server = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Find and class every nucleated cell in one specimen's fields."""
    with reach_atlas(atlas, server) as client, ExitStack() as stack:
        from igds.analysis import Task
        from igds.bench.review import Unread, atlas_version
        from igds.bench.scan import add_sighting, scan
        from igds.listing import list_pictures

        paths, microscope, info = list_pictures(images), chosen_profile(profile), client.info()
        file = out and stack.enter_context(closing(_start_review(out, specimen, paths)))
        tasks = [Task(path, None, pixel_um, microscope, every_cell=True) for path in paths]
        fields = stack.enter_context(closing(scan(tasks, client, jobs)))
        cells: dict[Place, dict[str, Any]] = {}
        failed = False
        for path, field in zip(paths, progress(fields, len(paths), "Scanning"), strict=True):
            if isinstance(field, IgdsError):
                failed = True
                print_failure(path, field, as_json=as_json)
                if file:
                    file.add(Unread(str(path.resolve()), str(field)))
                continue
            for sighting in field:
                _note(cells, sighting)
                if file:
                    add_sighting(file, sighting, atlas_version(info))
    summary = _summary(list(cells.values())) | {"scope": info.scope, "synthetic": info.synthetic}
    if as_json:
        print_json(summary)
    else:
        say(_describe(summary))
    if out:
        warn(f"Review these suggestions with: igds open {out}")
    if failed:
        raise typer.Exit(1)


def _start_review(out: Path, specimen: str | None, paths: list[Path]) -> "ReviewFile":
    from igds.bench.review import Sourced
    from igds.bench.review_file import ReviewFile
    from igds.settings import load_settings

    file = ReviewFile.create(out, specimen or out.stem, load_settings().workstation.count)
    file.add(Sourced(tuple(str(path.resolve()) for path in paths)))
    return file


def _note(cells: "dict[Place, dict[str, Any]]", sighting: "Sighting") -> None:
    def located(place: "Place") -> dict[str, Any]:
        return {"image": str(place.image), "box": list(place.box)}

    suggestion = sighting.suggestion
    cells[sighting.place] = located(sighting.place) | {
        "suggestion": suggestion.label,
        "score": suggestion.label and suggestion.scores[suggestion.label],
        "reason": suggestion.reason,
        "caveat": suggestion.caveat,
        "scale": sighting.exhibit.probe.scale,
        "duplicate_of": sighting.duplicate_of and located(sighting.duplicate_of),
    }
    if sighting.supersedes:
        cells[sighting.supersedes]["duplicate_of"] = located(sighting.place)


def _summary(cells: list[dict[str, Any]]) -> dict[str, Any]:
    """A cell seen twice is listed twice and counted once."""
    counts = Counter(cell["suggestion"] for cell in cells if not cell["duplicate_of"])
    duplicates, undecided = len(cells) - counts.total(), counts.pop(None, 0)
    return {
        "counts": dict(counts.most_common()),
        "undecided": undecided,
        "duplicates": duplicates,
        "cells": cells,
    }


def _describe(summary: dict[str, Any]) -> str:
    from igds.vision.cell import GUESSED

    rows = [*summary["counts"].items(), ("no decision", summary["undecided"])]
    if summary["duplicates"]:
        rows.append(("seen again in an overlapping field, and counted once", summary["duplicates"]))
    lines = [f"{cells:>6}  {name}" for name, cells in rows]
    scales = {cell["scale"] for cell in summary["cells"]} & set(GUESSED)
    if scales:
        lines.append(f"Scale: {' or '.join(sorted(scales))}; give --pixel-um or --profile")
    caveats = Counter(cell["caveat"] for cell in summary["cells"] if cell["caveat"])
    lines += [f"Caution, for {cells} of the cells: {caveat}" for caveat, cells in caveats.items()]
    mark = " [synthetic]" if summary["synthetic"] else ""
    return "\n".join([*lines, f"Scope: {summary['scope']}{mark}"])
