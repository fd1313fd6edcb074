"""Pages to keep: a review's report, and a query beside its matches at full resolution."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from igds.bench.count import count
from igds.bench.replies import percent_of
from igds.bench.report.facts import INTENDED_USE, facts_of
from igds.bench.report.table import as_csv
from igds.bench.review_file import ReviewFile
from igds.errors import IgdsError
from igds.packing import encode_png
from igds.private import write_private
from igds.protocol import Match, Suggestion
from igds.vision.cell import GUESSED, Cell, Pixels

__all__ = ["write_comparison", "write_report"]


def write_report(file: ReviewFile, out: Path) -> None:
    """As HTML or CSV, by the suffix of `out`. Until the review is signed, it is marked a draft."""
    if out.exists() and out.samefile(file.path):
        raise IgdsError(f"{out} is the review itself")
    review = file.review
    match out.suffix.lower():
        case ".csv":
            write_private(out, as_csv(review))
        case ".html" | ".htm":
            _write_page(
                out,
                "report.html",
                review=review,
                facts=facts_of(review),
                count=count(review),
                exhibit=file.exhibit,
            )
        case _:
            raise IgdsError(f"A report's name ends in .html or .csv, unlike {out.name}")


def write_comparison(
    out: Path,
    specimen: str,
    cell: Cell,
    suggestion: Suggestion,
    matches: Sequence[tuple[Match, Pixels, bool]],
) -> None:
    """Each match comes with its picture, and whether that is only a sketch."""
    shown = [(match, encode_png(pixels), sketch) for match, pixels, sketch in matches]
    query = encode_png(cell.pixels)
    _write_page(
        out,
        "comparison.html",
        specimen=specimen,
        cell=cell,
        png=query,
        suggestion=suggestion,
        matches=shown,
    )


def _write_page(out: Path, template: str, **values: Any) -> None:
    from igds.pages import render

    values |= {"notice": INTENDED_USE, "percent_of": percent_of, "guessed": GUESSED}
    write_private(out, render(Path(__file__).parent / template, **values))
