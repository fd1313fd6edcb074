"""What to index: a CSV manifest, or a tree of `class/[case/]picture`."""

import csv
import io
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from igds.errors import IgdsError
from igds.listing import pictures_in
from igds.roi import parse_roi
from igds.vision.cell import Box
from igds.vision.reading.picture import parse_pixel_um
from igds_server.spelling import fold, tidy

COLUMNS = ("image", "label", "case", "pixel_um", "roi", "video")
MANIFEST_NAME = "manifest.csv"

_BLANKS = {"", "NA", "N/A", "n/a", "#N/A", "NULL"}
"""How R, spreadsheets and databases write an empty cell. As a case, one would merge patients."""

Row = tuple[int, list[str]]
"""The row's number in a spreadsheet, and its cells."""


@dataclass(frozen=True)
class Entry:
    image: Path
    label: str
    case: str | None = None
    pixel_um: float | None = None
    roi: Box | None = None
    video: Path | None = None
    record: dict[str, str] = field(default_factory=dict)
    """The clinical record, the same in all of a case's entries."""


def read_source(source: Path) -> list[Entry]:
    """A folder that holds a `manifest.csv` stands for it. The pictures are not opened."""
    if (source / MANIFEST_NAME).is_file():
        source /= MANIFEST_NAME
    entries = _read_tree(source) if source.is_dir() else _read_manifest(source)
    if not entries:
        raise IgdsError(f"{source} names no pictures")
    return _share_records(_unify_labels(entries))


def _read_tree(root: Path) -> list[Entry]:
    entries = []
    for image in pictures_in(root):
        folders = [tidy(name) for name in image.relative_to(root).parent.parts]
        if not folders:
            raise IgdsError(f"{image} has no class: lay the folder out as class/[case/]picture")
        entries.append(Entry(image, folders[0], folders[1] if len(folders) > 1 else None))
    return entries


def _read_manifest(path: Path) -> list[Entry]:
    try:
        (number, header), *rows = _table(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise IgdsError(f"can't read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise IgdsError(f'{path} is not UTF-8 text: save it as "CSV UTF-8"') from None
    except IgdsError as error:
        raise IgdsError(f"{path}, {error}") from None
    entries = []
    earlier: dict[object, tuple[int, Entry]] = {}
    try:
        names = _column_names(header)
        for number, cells in rows:
            if list(map(_column_name, cells)) == names:
                continue  # The header again, where two sheets were joined.
            entry = _entry(_by_column(names, cells), path.parent)
            _check_against(earlier, number, entry)
            entries.append(entry)
    except IgdsError as error:
        raise IgdsError(f"{path}, row {number}: {error}") from None
    return entries


def _table(text: str) -> list[Row]:
    """The header and the filled rows below it. The delimiter is the one that shows a header."""
    for delimiter in ",;\t|":
        lines = io.StringIO(text)
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        rows: list[Row] = []
        number = 0
        try:
            for number, cells in enumerate(reader, 1):
                if rows or {"image", "label"} <= set(map(_column_name, cells)):
                    rows.append((number, [cell.strip() for cell in cells]))
        except csv.Error as error:
            if rows:
                raise IgdsError(f"row {number + 1}: {error}") from None
        if rows:
            _check_quotes(text, delimiter, rows)
            return [row for row in rows if any(row[1])]
    raise IgdsError('no header row has the columns "image" and "label"')


def _check_quotes(text: str, delimiter: str, rows: list[Row]) -> None:
    """A quotation mark that is never closed takes every later row into its cell."""
    *_, last = csv.reader(io.StringIO(text + "\nend"), delimiter=delimiter, skipinitialspace=True)
    if last != ["end"]:
        raise IgdsError(f"row {rows[-1][0]}: a quotation mark is never closed")


def _column_name(heading: str) -> str:
    name = re.sub(r"[\s_-]+", "_", heading.strip().lower().replace("µ", "u"))
    return name if name in COLUMNS else tidy(heading)


def _column_names(header: list[str]) -> list[str]:
    names = list(map(_column_name, header))
    for name, count in Counter(filter(None, names)).items():
        if count > 1:
            raise IgdsError(f"two columns are called {name!r}")
    return names


def _by_column(names: list[str], cells: list[str]) -> dict[str, str]:
    if any(cells[len(names) :]):
        raise IgdsError("more cells than the header has; quote any value that holds the delimiter")
    named = zip(names, cells, strict=False)
    return {name: cell for name, cell in named if name and cell not in _BLANKS}


def _entry(cells: dict[str, str], folder: Path) -> Entry:
    for required in ("image", "label"):
        if required not in cells:
            raise IgdsError(f"the {required} is missing")
    return Entry(
        image=folder / cells["image"].replace("\\", "/"),
        label=tidy(cells["label"]),
        case=tidy(cells["case"]) if "case" in cells else None,
        pixel_um=parse_pixel_um(cells["pixel_um"]) if "pixel_um" in cells else None,
        roi=parse_roi(cells["roi"]) if "roi" in cells else None,
        video=folder / cells["video"].replace("\\", "/") if "video" in cells else None,
        record={name: cell for name, cell in cells.items() if name not in COLUMNS},
    )


def _check_against(earlier: dict[object, tuple[int, Entry]], number: int, entry: Entry) -> None:
    row, twin = earlier.setdefault((entry.image, entry.roi), (number, entry))
    if (fold(twin.label), twin.case) != (fold(entry.label), entry.case):
        raise IgdsError(f"row {row} gives the same cell another label or case")
    if entry.case:
        # Guessing could merge two patients, or put one on both sides of a cross-validation.
        row, twin = earlier.setdefault(fold(entry.case), (number, entry))
        if twin.case != entry.case:
            raise IgdsError(f"is this the case of row {row}? Spell them alike, or clearly apart")


def _unify_labels(entries: list[Entry]) -> list[Entry]:
    """Labels that differ only in case or spacing take their commonest spelling."""
    usual: dict[str, str] = {}
    for label, _ in Counter(entry.label for entry in entries).most_common():
        usual.setdefault(fold(label), label)
    return [replace(entry, label=usual[fold(entry.label)]) for entry in entries]


def _share_records(entries: list[Entry]) -> list[Entry]:
    """A record may be filled in on any of its case's rows. Values that differ are all kept."""
    values: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
    for entry in entries:
        for name, value in entry.record.items() if entry.case else ():
            values[entry.case or ""][name][value] = None
    records = {
        case: {name: "; ".join(seen) for name, seen in record.items()}
        for case, record in values.items()
    }
    return [replace(entry, record=records.get(entry.case or "", entry.record)) for entry in entries]
