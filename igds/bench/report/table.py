"""A report as one CSV table. `section` tells its facts, its count and its cells apart."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from igds.bench.count import count
from igds.bench.report.facts import INTENDED_USE, facts_of
from igds.bench.review import Entry, Review

_COLUMNS = (
    *("specimen", "section", "item", "value"),
    *("per_100_leukocytes", "low_95", "high_95"),
    *("verdict", "suggestion", "score", "reason", "scope", "caveat", "scale", "atlas"),
    *("image", "box", "duplicate_of"),
)

Row = dict[str, object]


def as_csv(review: Review) -> bytes:
    text = io.StringIO()
    # All quoted, or a spreadsheet that splits at semicolons could find a formula inside a name.
    writer = csv.DictWriter(text, _COLUMNS, quoting=csv.QUOTE_ALL)
    writer.writeheader()
    for row in _rows(review):
        row["specimen"] = review.specimen
        writer.writerow({column: _inert(value) for column, value in row.items()})
    return text.getvalue().encode("utf-8-sig")  # Without the mark, Excel garbles accents.


def _rows(review: Review) -> Iterator[Row]:
    for heading, fact in [*facts_of(review), ("Intended use", INTENDED_USE)]:
        yield {"section": "review", "item": heading, "value": fact}
    for row in count(review).rows:
        low, high = row.limits or (None, None)
        yield {
            "section": "count",
            "item": row.category.name,
            "value": row.cells,
            "per_100_leukocytes": row.per_hundred,
            "low_95": low,
            "high_95": high,
        }
    yield from map(_cell, review.entries.values())


def _cell(entry: Entry) -> Row:
    suggestion = entry.suggestion
    return {
        "section": "cell",
        "item": entry.id,
        "value": entry.category,
        "verdict": entry.verdict,
        "suggestion": suggestion and suggestion.label,
        "score": entry.confidence or None,
        "reason": suggestion and suggestion.reason,
        "scope": suggestion and suggestion.scope,
        "caveat": suggestion and suggestion.caveat,
        "scale": entry.scale,
        "atlas": entry.atlas,
        "image": entry.image and Path(entry.image).name,
        "box": entry.box and " ".join(map(str, entry.box)),
        "duplicate_of": entry.duplicate_of,
    }


def _inert(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if isinstance(value, float):
        return round(value, 3)
    if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
        return f"'{value}"
    return value
