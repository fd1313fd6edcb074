"""`igds-server info`, `backup`, `copy`, `relabel` and `remove`. All work while a daemon serves."""

from typing import Annotated

import typer

from igds.output import print_json, say
from igds.program import Json
from igds_server.cli.options import Atlas

Target = Annotated[str, typer.Argument(help="A new SQLite file, or postgresql://…")]
CellId = Annotated[int | None, typer.Option("--cell", min=0, max=1 << 62, help="A match's id.")]
CaseName = Annotated[
    str | None, typer.Option("--case", metavar="NAME", help="The laboratory's own identifier.")
]
CaseId = Annotated[
    int | None, typer.Option("--case-id", min=0, max=1 << 62, help="The opaque id of a case.")
]


def info(atlas: Atlas, as_json: Json = False) -> None:
    """Describe an atlas, without changing it."""
    from igds_server.atlas import open_atlas
    from igds_server.atlas.relearning import needs_learning
    from igds_server.atlas.tables import FORMAT

    with open_atlas(atlas, upgrade=False) as store, store.reading() as tables:
        facts = tables.facts()
        model = tables.model() if facts.measured_as_now else None
        about = {
            "name": store.name,
            "format": FORMAT,
            "version": facts.version,
            "revision": facts.revision,
            "cells": facts.cells,
            "cases": tables.value("SELECT count(DISTINCT case_id) FROM cells"),
            "pending": facts.cells - sum(facts.classes.values()),
            "classes": facts.classes,
            "scope": facts.scope,
            "diagnoses": facts.diagnoses,
            "synthetic": facts.synthetic,
            "writable": store.writable(tables),
            "learned": facts.measured_as_now and not needs_learning(facts),
            "weights": model.weights_for(facts.layout) if model else {},
        }
    if as_json:
        print_json(about)
    else:
        say("\n".join(f"{name:<10}{_worded(value)}" for name, value in about.items()))


def backup(target: Target, atlas: Atlas) -> None:
    """Write an atlas, as it is at this moment, to a new file."""
    copy(atlas, target)


def copy(
    source: Annotated[str, typer.Argument(help="A SQLite file, or postgresql://…")], target: Target
) -> None:
    """Copy an atlas between SQLite and PostgreSQL, either way."""
    from igds_server.atlas import open_atlas
    from igds_server.atlas.copying import copy_atlas
    from igds_server.audit import Audit

    with open_atlas(source, upgrade=False) as store:
        Audit(store.name).write_local("copy")
        say(f"Copied {copy_atlas(store, target)} cells.")


def relabel(
    label: Annotated[str, typer.Argument(help="The new class.")],
    atlas: Atlas,
    cell: CellId = None,
    case: CaseName = None,
    case_id: CaseId = None,
    basis: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What established a diagnosis.")
    ] = None,
) -> None:
    """Give a cell, or all of a case's, another label."""
    whose = _one_of(cell, case, case_id)
    count = _change(atlas, {"type": "relabel", "label": label, "basis": basis, **whose})
    say(f"Relabelled {count} cells.")


def remove(
    atlas: Atlas, cell: CellId = None, case: CaseName = None, case_id: CaseId = None
) -> None:
    """Erase a cell, or a case with its record and clips."""
    from igds.errors import IgdsError

    if not (count := _change(atlas, {"type": "remove", **_one_of(cell, case, case_id)})):
        raise IgdsError("the atlas has no such cell or case; whatever was removed is now erased")
    say(f"Erased {count} cells.")


def _one_of(cell: int | None, case: str | None, case_id: int | None) -> dict[str, object]:
    if [cell, case, case_id].count(None) != 2:
        raise typer.BadParameter("give one of --cell, --case and --case-id")
    return {"cell": cell, "case": case_id if case is None else case}


def _change(atlas: str, fields: dict[str, object]) -> object:
    """As the daemon would, with its checks and its audit."""
    import msgspec

    from igds.protocol import Relabel, Remove
    from igds_server.atlas import open_atlas
    from igds_server.atlas.relearning import relearn
    from igds_server.audit import Audit, account
    from igds_server.daemon.access import Caller
    from igds_server.daemon.handler import Handler

    try:
        request: Relabel | Remove = msgspec.convert(fields, Relabel | Remove)
    except msgspec.ValidationError:
        raise typer.BadParameter("a name must be 1 to 200 printable characters") from None
    with open_atlas(atlas) as store:
        count = Handler(store, Audit(store.name)).answer(request, Caller(account(), "", "enrol"))
        relearn(store)
    return count


def _worded(value: object) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {round(number, 3)}" for name, number in value.items())
    return ("yes" if value else "no") if isinstance(value, bool) else str(value)
