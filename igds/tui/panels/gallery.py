"""The gallery: a review's cells by class, least certain first."""

from collections.abc import Iterator
from pathlib import Path

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.geometry import Size

from igds.bench.commands import Command
from igds.bench.gallery import shelf_of, shelves
from igds.bench.replies import percent_of
from igds.bench.review import Entry
from igds.bench.state import State
from igds.tui.panels.suggestion import verdict
from igds.tui.parts import CAUTION, GOOD, MUTED, SELECTED, Framed, Part, Tile, Words, line, spread
from igds.tui.pictures.scene import Scene
from igds.tui.pictures.widget import Canvas
from igds.vision.cell import GUESSED

LARGE_GRID, SMALL_GRID = (5, 3), (3, 2)


class Shelf(Part):
    shape = LARGE_GRID

    def update(self, state: State) -> None:
        self.styles.grid_size_columns, self.styles.grid_size_rows = columns, rows = self.shape
        for tile in self.children if self.size else ():  # All alike, whatever is left over.
            tile.styles.max_width = self.size.width // columns
            tile.styles.max_height = self.size.height // rows


class Gallery(Part):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__(id="gallery")
        self._tiles = [Tile(canvas) for _ in range(LARGE_GRID[0] * LARGE_GRID[1])]
        self._grid = Shelf(*self._tiles, id="shelf")
        self._list = ClassList(id="classes")
        self._enlarged = Framed(canvas, id="enlarged")
        self._chosen = Words(_chosen, id="chosen")

    def compose(self) -> ComposeResult:
        yield Part(self._list, self._enlarged, self._chosen, id="shelves")
        yield self._grid

    def update(self, state: State) -> None:
        self._list.shelves = by_class = shelves(state.review)
        name = shelf_of(by_class, state.gallery_entry)
        entries = by_class.get(name or "", [])
        columns, rows = SMALL_GRID if self.screen.has_class("-small") else LARGE_GRID
        self._grid.shape = columns, rows
        size = columns * rows
        here = next((n for n, entry in enumerate(entries) if entry.id == state.gallery_entry), 0)
        page = entries[here - here % size :][:size]
        self._grid.entitle(f"{name}, least certain first", f"{here + 1}/{len(entries)}")
        self._enlarged.entitle(f"Cell {state.gallery_entry}")
        scale = entries[here].scale if entries else None
        self._chosen.entitle("Suggestion", (f"scale {scale}", CAUTION) if scale in GUESSED else "")
        if entries:
            _show(self._enlarged, entries[here], state)
        for place, tile in enumerate(self._tiles):
            tile.display = place < size
            if place < len(page):
                _fill(tile, page[place], state)
            else:
                tile.clear()


def _show(frame: Framed, entry: Entry, state: State) -> None:
    def scene(_: object) -> Scene | None:
        exhibit = state.file.exhibit(entry.id) if state.file else None
        return Scene(exhibit.cell().pixels) if exhibit else None

    frame.show((state.file, entry.id, entry.box), scene)


def _fill(tile: Tile, entry: Entry, state: State) -> None:
    selected = entry.id == state.gallery_entry
    tile.command = Command("select_entry", entry.id)
    tile.caption(*_caption(entry, selected), selected=selected)
    _show(tile, entry, state)


def _caption(entry: Entry, selected: bool) -> Iterator[Content]:
    overruled = entry.verdict == "overruled" and entry.suggestion
    score = f" · {percent_of(entry.confidence)}%" if entry.confidence and not overruled else ""
    yield line(f"{'▸' * selected}#{entry.id}", (score, MUTED))
    if overruled:
        yield line((f"✓ not {overruled.label}", GOOD))
    elif entry.verdict != "unreviewed":
        yield line((f"✓ {entry.verdict}", GOOD))
    elif entry.duplicate_of:
        yield line((f"! same as #{entry.duplicate_of}?", CAUTION))
    elif entry.suggestion:
        yield line((entry.suggestion.label or entry.suggestion.reason or "", MUTED))


def _chosen(state: State, size: Size) -> Iterator[Content]:
    if entry := state.review.entries.get(state.gallery_entry or 0):
        if entry.suggestion:
            yield from verdict(entry.suggestion, size.width)
        yield line((Path(entry.image or "").name, MUTED))


class ClassList(Words):
    shelves: dict[str, list[Entry]]

    def update(self, state: State) -> None:
        self.entitle("Classes", "reviewed")
        current = shelf_of(self.shelves, state.gallery_entry)
        lines = []
        for index, (name, entries) in enumerate(self.shelves.items()):
            done = f"{sum(e.verdict != 'unreviewed' for e in entries)}/{len(entries)}"
            row = spread(line("▸" if name == current else " ", name), line(done), self.size.width)
            lines.append(row.stylize(SELECTED) if name == current else row)
            if name == current:
                self.top = index - self.size.height // 2
        self.show(lines)

    def on_click(self, event: events.Click) -> None:
        at = event.get_content_offset(self)
        if at and self.top + at.y < len(self.shelves):
            self.give(Command("select_entry", list(self.shelves.values())[self.top + at.y][0].id))
