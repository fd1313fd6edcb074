"""What heads a report, in both of its forms."""

from collections import Counter
from datetime import datetime
from pathlib import Path

from igds.bench.review import Review

INTENDED_USE = (
    "IGDS is decision support for research and teaching. It is not a medical device, and its "
    "suggestions are not diagnoses."
)


def facts_of(review: Review) -> list[tuple[str, str]]:
    """Headings with their text. A heading may come several times."""
    suggestions = [entry.suggestion for entry in review.entries.values() if entry.suggestion]
    facts = [("Specimen", review.specimen), ("Started", _when(review.started))]
    if any(suggestion.synthetic for suggestion in suggestions):
        facts.append(("Warning", "Synthetic practice cells, from no patient"))
    if not review.signed:
        facts.append(("Warning", "DRAFT: not signed"))
    for number, signature in enumerate(review.signatures):
        heading = "Amendment signed" if number else "Signed"
        facts.append((heading, f"{signature.name}, {_when(signature.at)}"))
    facts += [("Amended", f"{a.change} ({a.reason}), {_when(a.at)}") for a in review.amendments]
    if review.diagnosis:
        facts.append(("Diagnosis", f"{review.diagnosis.diagnosis}, by {review.diagnosis.basis}"))
    if case := review.case:
        facts.append(("Case suggestion", case.label or f"no decision: {case.reason}"))
    verdicts = Counter(entry.verdict for entry in review.entries.values())
    facts.append(("Cells", ", ".join(f"{n} {name}" for name, n in verdicts.items()) or "none"))
    facts += [("Not scanned", f"{Path(image).name}: {why}") for image, why in review.unread.items()]
    facts.append(("Rules", f"target {review.rules.target}; {review.rules.smudge_rule}"))
    facts += [("Atlas", atlas) for atlas in review.atlases]
    scopes = {judged.scope for judged in (*suggestions, review.case) if judged}
    facts += [("Scope", scope) for scope in sorted(scopes)]
    caveats = Counter(suggestion.caveat for suggestion in suggestions if suggestion.caveat)
    facts += [("Caution", f"{caveat} ({n} of the cells)") for caveat, n in caveats.items()]
    return [*facts, ("Software", f"IGDS {review.software}")]


def _when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M %z}".strip()
