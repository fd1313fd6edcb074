"""`igds report`: a review as a page or a table."""

from pathlib import Path
from typing import Annotated

import typer

from igds.output import warn


def report(
    review: Annotated[Path, typer.Argument(metavar="REVIEW", help="A review's .igds file.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Its name ends in .html or .csv.")],
) -> None:
    """Write a review's report."""
    from contextlib import closing

    from igds.bench.report import write_report
    from igds.bench.review_file import ReviewFile

    with closing(ReviewFile.open(review)) as file:
        write_report(file, out)
    warn(f"Wrote {out}" + ("" if file.review.signed else " as a draft: the review is not signed"))
