"""Searching the atlas for the selected cell, and saying the answer."""

from igds.attributes import PAPER_ATTRIBUTES
from igds.bench.actions.registry import action
from igds.bench.actions.stage import outline_region, probe_of, stage_of
from igds.bench.replies import DeclinedError, percent_of, reply
from igds.bench.state import Choice, Likeness, Result, View
from igds.bench.workbench import Bench
from igds.client.session import Client
from igds.packing import decode_png
from igds.protocol import AtlasInfo, CaseSuggestion, Probe, Suggestion
from igds.vision.cell import GUESSED

MATCHES = 48
"""Six pages of eight."""


async def atlas_of(bench: Bench) -> AtlasInfo:
    state = bench.state
    if state.atlas is None:
        state.atlas = await bench.ask_atlas(Client.info)
        teach_names(bench)
    return state.atlas


def names_of(bench: Bench) -> tuple[list[str], list[str]]:
    """The atlas's classes and the count's categories."""
    state = bench.state
    classes = list(state.atlas.classes) if state.atlas else []
    return classes, [category.name for category in state.review.rules.categories]


def teach_names(bench: Bench) -> None:
    bench.voice.set_classes(*names_of(bench))


@action
async def search(bench: Bench) -> None:
    bench.take_over()
    if "texture" in (bench.state.attributes or ["texture"]):
        bench.say("analysing")
    await answer(bench, reply("searched"))


async def answer(bench: Bench, *before: str) -> None:
    """Take whichever of opening, outlining, measuring and searching remain, then speak."""
    result = await _search(bench, await _query(bench))
    announce(bench, result.suggestion, "suggested", *before)


def announce(bench: Bench, suggestion: Suggestion | CaseSuggestion, key: str, *before: str) -> None:
    """What qualifies an answer is always on screen, and is spoken once a specimen."""
    if suggestion.label is None:
        text = reply("no_decision", reason=suggestion.reason)
    else:
        percent = percent_of(suggestion.scores.get(suggestion.label, 0))
        text = reply(key, label=suggestion.label, percent=percent)
    shown = spoken = " ".join([*before, text])
    notes = [suggestion.scope]
    if isinstance(suggestion, Suggestion) and (stage := bench.state.stage):
        source = stage.field.scale.source
        notes += [suggestion.caveat or "", reply(f"scale_{source}") if source in GUESSED else ""]
    for note in notes if suggestion.label else ():
        if note and note not in bench.notes_spoken:
            bench.notes_spoken.add(note)
            spoken += " " + reply("note", note=note.rstrip("."))
    if suggestion.synthetic:
        spoken += " " + reply("synthetic")
    bench.tell(shown, spoken)


async def _query(bench: Bench) -> Probe:
    bench.take_over()
    bench.state.result = None
    bench.show(View.BENCH)
    stage = await stage_of(bench)
    return await probe_of(bench, stage.selected or await outline_region(bench))


async def _search(
    bench: Bench, query: Probe | int, label: str | None = None, narrowed: str | None = None
) -> Result:
    state = bench.state
    attributes = state.attributes
    with bench.doing("searching"):
        atlas = await atlas_of(bench)
        found = await bench.ask_atlas(
            lambda client: client.search(query, attributes=attributes, count=MATCHES, label=label)
        )
        if found.revision != atlas.revision:
            state.atlas = await bench.ask_atlas(Client.info)
            teach_names(bench)
        result = Result(found.matches, found.suggestion, narrowed)
        await fetch_page(bench, result)
    state.result = result
    return result


async def fetch_page(bench: Bench, result: Result) -> None:
    page = [result.matches[rank].id for rank in result.page(bench.state.page_size)]
    wanted = [cell for cell in page if cell not in result.likenesses]

    def fetch(client: Client) -> dict[int, Likeness]:
        pictures = client.pictures(wanted)
        return {p.id: Likeness(decode_png(p.png), p.sketch, p.has_clip) for p in pictures}

    if wanted:
        result.likenesses |= await bench.ask_atlas(fetch)


def result_of(bench: Bench) -> Result:
    if not (bench.state.result and bench.state.result.matches):
        raise DeclinedError("needs_matches")
    return bench.state.result


@action
async def more_like_this(bench: Bench) -> None:
    result = result_of(bench)
    number = result.selected + 1
    bench.take_over()
    bench.state.result = None
    bench.show(View.BENCH)
    await _search(bench, result.match.id, narrowed=f"like match {number}, {result.match.label}")
    bench.say("more_like", number=number)


@action
async def restrict(bench: Bench, label: str | None) -> None:
    classes = (bench.state.atlas or await atlas_of(bench)).classes
    choices = [Choice(name, name, f"{cells} cells") for name, cells in classes.items()]
    label = label or await bench.ask_text("ask_class", choices)
    if label not in classes:
        raise DeclinedError("no_such_class")
    await _search(bench, await _query(bench), label, f"only {label}")
    bench.say("restricted", label=label)


@action
async def unrestrict(bench: Bench) -> None:
    await answer(bench)


@action
async def choose_attributes(bench: Bench, text: str | None) -> None:
    state = bench.state
    weights = (state.atlas or await atlas_of(bench)).attributes
    now = state.attributes or tuple(name for name in weights if weights[name])
    switches = [
        Choice(
            f"{'✓' if name in now else ' '} {name}",
            ",".join(each for each in weights if (each in now) != (each == name)) or "default",
            "switch off" if name in now else "switch on",
        )
        for name in weights
    ]
    sets = [Choice("The atlas's default", "default"), Choice("The paper's three", "paper")]
    text = text or await bench.ask_text("ask_attributes", [*sets, *switches])
    names = PAPER_ATTRIBUTES if text == "paper" else tuple(text.replace(",", " ").split())
    if text != "default" and not (names and set(names) <= set(weights)):
        raise DeclinedError("no_such_attribute", names=", ".join(weights))
    state.attributes = None if text == "default" else tuple(dict.fromkeys(names))
    said = reply("attributes", names=", ".join(state.attributes or ["the default attributes"]))
    if state.spot:
        await answer(bench, said)
    else:
        bench.tell(said, said)
