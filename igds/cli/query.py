"""`igds query`: the closest reference cells to each picture's main cell."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

from igds.cli.options import Atlas, Jobs, Json, Pictures, PixelUm, Profile, Roi, Server
from igds.cli.searching import chosen_profile, reach_atlas
from igds.errors import IgdsError, NoCellError
from igds.output import print_batch
from igds.program import Attributes, chosen_attributes

if TYPE_CHECKING:
    from igds.protocol import Found
    from igds.vision.cell import Cell

ExcludeCase = Annotated[
    int | None,
    typer.Option(min=0, metavar="ID", help="Leave out this case, by the id that matches give."),
]


def query(
    images: Pictures,
    roi: Roi = None,
    attributes: Attributes = None,
    exclude_case: ExcludeCase = None,
    pixel_um: PixelUm = None,
    profile: Profile = None,
    atlas: Atlas = None,
    server: Server = None,
    jobs: Jobs = None,
    as_json: Json = False,
) -> None:
    """Find the reference cells most like the main cell of each picture, and suggest its class."""
    with reach_atlas(atlas, server) as client:
        from igds.analysis import Measured, Task, analyse
        from igds.listing import list_pictures
        from igds.packing import make_probe
        from igds.protocol import Found, Suggestion

        names, microscope = chosen_attributes(attributes), chosen_profile(profile)

        def search(outcome: list[Measured] | IgdsError) -> dict[str, Any] | IgdsError:
            if isinstance(outcome, NoCellError):
                info = client.info()
                refusal = Suggestion(None, str(outcome), info.scope, synthetic=info.synthetic)
                return query_record(None, Found([], refusal, info.revision))
            if isinstance(outcome, IgdsError):
                return outcome
            probe = make_probe(*outcome[0])
            found = client.search(probe, attributes=names, exclude_case=exclude_case)
            return query_record(outcome[0].cell, found)

        paths = list_pictures(images)
        outcomes = analyse([Task(path, roi, pixel_um, microscope) for path in paths], jobs)
        print_batch(
            paths, map(search, outcomes), describe_query, as_json=as_json, doing="Searching"
        )


def query_record(cell: "Cell | None", found: "Found") -> dict[str, Any]:
    from msgspec import to_builtins

    suggestion = to_builtins(found.suggestion)
    return {
        "box": cell and [int(edge) for edge in cell.box],
        "suggestion": suggestion.pop("label"),
        **suggestion,
        "pixel_um": cell and cell.scale.pixel_um,
        "scale": cell and cell.scale.source,
        "matches": to_builtins(found.matches),
    }


def describe_query(record: Mapping[str, Any]) -> str:
    headline = f"{record['image']}: {describe_suggestion(record)}"
    if not record["matches"]:
        return headline
    lines = [
        ("scope", record["scope"]),
        ("votes", ", ".join(f"{label} {count}" for label, count in record["votes"].items())),
        ("matches", ", ".join(f"{m['label']} {m['distance']:.2f}" for m in record["matches"])),
    ]
    if record["scale"] == "unknown":
        lines.append(("scale", "unknown, so size was not used"))
    elif record["scale"] == "estimated":
        lines.append(("scale", f"{record['pixel_um']:.3f} µm a pixel, estimated from red cells"))
    if record["caveat"]:
        lines.append(("caution", record["caveat"]))
    if record["runner_up"]:
        lines.append(("runner-up", record["runner_up"]))
    lines += [("why", _describe_evidence(evidence)) for evidence in record["why"]]
    return "\n".join([headline, *(f"  {name:<10}{text}" for name, text in lines)])


def describe_suggestion(record: Mapping[str, Any]) -> str:
    from igds.bench.replies import percent_of

    label, mark = record["suggestion"], " [synthetic]" if record["synthetic"] else ""
    if label is None:
        return f"no decision: {record['reason']}{mark}"
    return f"{label} ({percent_of(record['scores'][label])}%){mark}"


def _describe_evidence(evidence: Mapping[str, Any]) -> str:
    ranges = (
        f"{label} {low:.3g} to {high:.3g}" for label, (low, high) in evidence["ranges"].items()
    )
    amount = f"{evidence['value']:.3g} {evidence['unit']}".strip()
    return f"{evidence['name']} {amount} favours {evidence['favours']} ({'; '.join(ranges)})"
