"""`igds-server evaluate`: how often an atlas is right about its own cells."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from igds.program import Attributes, Json, chosen_attributes

if TYPE_CHECKING:
    from igds.protocol import Picture
    from igds_server.judge.evaluation import Outcome


def evaluate(
    atlas: Annotated[str, typer.Option(metavar="FILE", help="The atlas to cross-validate.")],
    attributes: Attributes = None,
    benign: Annotated[
        list[str] | None,
        typer.Option(
            metavar="CLASS",
            help="A class that reassures, for counting false negatives. "
            "Default: any called normal, benign, reactive or healthy.",
        ),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE.html", help="Also write an illustrated report.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Cross-validate an atlas in ten folds, grouped by case."""
    from igds.attributes import ATTRIBUTES
    from igds.errors import IgdsError
    from igds.output import print_json, progress, say
    from igds.private import write_private
    from igds_server.atlas import open_atlas
    from igds_server.judge.evaluation import FOLDS, cross_validate
    from igds_server.judge.pooling import is_benign

    names = chosen_attributes(attributes) or list(ATTRIBUTES)
    # No transaction lasts through the folds: it would hold up the erasure of a removed case.
    with open_atlas(atlas) as store, store.reading() as tables:
        facts, sample = tables.facts(), tables.sample()
    if unknown := set(benign or []) - facts.classes.keys():
        raise IgdsError(f"the atlas has no class {min(unknown)}")
    reassuring = set(benign or filter(is_benign, facts.classes))
    done = list(progress(cross_validate(sample, names, facts.diagnoses), FOLDS, "Folds"))
    outcomes = {"cell": [cell for fold in done for cell in fold.cells]}
    if facts.diagnoses:
        outcomes["case"] = [case for fold in done for case in fold.cases]
    scope = f"synthetic cells; {facts.scope}" if facts.synthetic else facts.scope
    summaries = {unit: _summary(judged, reassuring) for unit, judged in outcomes.items()}
    if as_json:
        about = {"attributes": names, "scope": facts.scope, "synthetic": facts.synthetic}
        print_json({**summaries["cell"], "by_case": summaries.get("case"), **about})
    else:
        say("\n\n".join([f"Scope: {scope}", *(_table(*each) for each in summaries.items())]))
    if report:
        from igds_server.judge.report import render_report

        looks = partial(_pictures, atlas)
        page = render_report(store.name, scope, names, sample, outcomes, reassuring, looks)
        write_private(report, page)


def _pictures(atlas: str, ids: list[int]) -> "list[Picture]":
    from igds_server.atlas import open_atlas
    from igds_server.pictures import pictures

    with open_atlas(atlas) as store, store.reading() as tables:
        return pictures(tables, ids)


def _summary(outcomes: "list[Outcome]", benign: set[str]) -> dict[str, Any]:
    from igds_server.judge import evaluation

    return {
        "count": len(outcomes),
        "confusion": evaluation.rates(outcomes),
        "balanced_accuracy": evaluation.balanced_accuracy(outcomes),
        "no_decision": evaluation.undecided(outcomes),
        "false_negatives": evaluation.false_negatives(outcomes, benign),
    }


def _table(unit: str, summary: dict[str, Any]) -> str:
    """In the form of the paper's Table 2: a row for each true class."""
    rows = summary["confusion"]
    margin = max(map(len, rows))
    columns = {label: max(len(label), 6) for label in next(iter(rows.values()))}
    lines = [
        f"By {unit} ({summary['count']}): true class down, suggestion across",
        " " * margin + "".join(f"  {label:>{width}}" for label, width in columns.items()),
        *(
            f"{truth:<{margin}}"
            + "".join(f"  {row[c]:>{width}.4f}" for c, width in columns.items())
            for truth, row in rows.items()
        ),
        f"Balanced accuracy {summary['balanced_accuracy']:.1%}, "
        f"no decision {summary['no_decision']:.1%}",
    ]
    if summary["false_negatives"] is not None:
        lines[-1] += f", false negatives {summary['false_negatives']:.1%}"
    return "\n".join(lines)
