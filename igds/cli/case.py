"""`igds case`: one suggestion from all of a patient's cells."""

import math
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Annotated, Any

import typer

from igds.cli.options import Atlas, Jobs, Json, PixelUm, Profile, Server
from igds.cli.query import describe_suggestion
from igds.cli.searching import chosen_profile, reach_atlas
from igds.errors import IgdsError, NoCellError
from igds.listing import list_pictures
from igds.output import print_batch, print_failure

Folders = Annotated[
    list[Path], typer.Argument(metavar="DIR...", readable=False, help="A folder for each patient.")
]


def case(
    folders: Folders,
    every_cell: Annotated[
        bool, typer.Option("--all", help="Take every nucleated cell, not each picture's main one.")
    ] = False,
    pixel_um: PixelUm = None,
    profile: Profile = None,
    atlas: Atlas = None,
    server: Server = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Suggest a diagnosis for each folder of one patient's cells."""
    with reach_atlas(atlas, server) as client:
        from igds.analysis import Task, analyse
        from igds.packing import make_probe
        from igds.protocol import MAX_PROBES

        microscope, unreadable = chosen_profile(profile), []
        listings = [_pictures_of(folder) for folder in folders]
        # One batch for all the patients, so that no core waits at the end of each.
        paths = (path for each in listings if isinstance(each, list) for path in each)
        tasks = [Task(path, None, pixel_um, microscope, every_cell=every_cell) for path in paths]
        outcomes = analyse(tasks, jobs)

        def judge(pictures: list[Path] | IgdsError) -> dict[str, Any] | IgdsError:
            if isinstance(pictures, IgdsError):
                return pictures
            probes, places = [], []
            for path, outcome in zip(pictures, outcomes, strict=False):
                if not isinstance(outcome, IgdsError):
                    probes += [make_probe(*measured) for measured in outcome]
                    places += [{"image": str(path), "box": list(c.box)} for c, _ in outcome]
                elif not isinstance(outcome, NoCellError):
                    unreadable.append(path)
                    print_failure(path, outcome, as_json=as_json)
            stride = math.ceil(len(probes) / MAX_PROBES) or 1
            probes, places = probes[::stride], places[::stride]
            suggestion = client.case(probes)
            return {
                "cells": len(probes),
                "suggestion": suggestion.label,
                "reason": suggestion.reason,
                "scope": suggestion.scope,
                "scores": suggestion.scores,
                "weightiest": [places[position] for position in suggestion.weightiest],
                "synthetic": suggestion.synthetic,
            }

        with closing(outcomes):
            print_batch(folders, map(judge, listings), _describe, as_json=as_json, key="case")
    if unreadable:
        raise typer.Exit(1)


def _pictures_of(folder: Path) -> list[Path] | IgdsError:
    try:
        return list_pictures([folder]) if folder.is_dir() else IgdsError("not a folder")
    except IgdsError as error:
        return error


def _describe(record: Mapping[str, Any]) -> str:
    lines = [
        f"{record['case']}: {describe_suggestion(record)}",
        f"  {record['cells']} cells; {record['scope']}",
        *(f"  weighed most: {cell['image']} at {cell['box']}" for cell in record["weightiest"]),
    ]
    return "\n".join(lines)
