"""Makes hearing.json, the weights of the built-in recogniser's clues, by a conditional logit."""

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from igds.bench.commands import Context
from igds.bench.grammar import words_of
from igds.settings import VoiceSettings
from igds.voice.engine import Recognition
from igds.voice.engines import open_built_in, usual_grammar
from igds.voice.recording import listen_to
from igds.voice.sphinx.engine import WEIGHTS
from igds.voice.vocabulary import Vocabulary
from training.hearing.takes import Take, real_takes, synthetic_takes

_SHRINKAGE = 0.5  # of the weights of standardised clues
# Log odds added afterwards. With Moonshine, near misses are rare enough to afford fewer refusals.
_BOLDNESS = {"pocketsphinx": 0.0, "moonshine": 0.5}


@dataclass(frozen=True)
class Example:
    take: Take
    meant: bool  # it was a command
    clues: list[dict[str, float]]  # of each guess
    right: list[bool]

    @property
    def weight(self) -> float:
        """Obeying talk is worse than asking again, and people count for more than machines."""
        if self.take.voice == "real":
            return 4 if self.take.context == Context.AWAKE else 2
        return (1 if self.meant else 1.25) * (0.3 if "espeak" in self.take.voice else 1)


def utterance(take: Take) -> np.ndarray | None:
    """What the listener gives an engine that has refused every part of it."""
    given = [None]

    def refuse(samples):
        given.append(samples)
        return Recognition({(): 0.0}, 0, 0)

    listen_to([take.sound], SimpleNamespace(recognise=refuse, sentences={}))
    return given[-1]


def examples(engine, grammar, takes: list[Take]):
    for context in Context:
        vocabulary = Vocabulary(engine, grammar.sentences(context))
        examine, meanings = engine.examiner(vocabulary.priors), vocabulary.sentences
        for take in takes:
            if take.context != context or (samples := utterance(take)) is None:
                continue
            said = meanings.get(words_of(take.line))
            if guesses := examine(samples).guesses:
                right = [
                    bool(said) and meanings[g.words].command == said.command for g, _ in guesses
                ]
                yield Example(take, bool(said), [clues for _, clues in guesses], right)


def fit(found: list[Example]) -> dict[str, float]:
    """Each example chooses among its guesses and, in the last place, other speech."""
    names = list(found[0].clues[0])
    clues = np.zeros((len(found), 1 + max(len(each.clues) for each in found), len(names)))
    offered, right = np.zeros((2, *clues.shape[:2]), bool)
    for row, each in enumerate(found):
        count = len(each.clues)
        clues[row, :count] = [[guess[name] for name in names] for guess in each.clues]
        offered[row, :count] = offered[row, -1] = True
        right[row, :count], right[row, -1] = each.right, not any(each.right)
    scale = np.sqrt((clues[:, 0] ** 2).mean(axis=0))
    clues, counts = clues / scale, np.array([each.weight for each in found])

    def loss(weights):
        odds = [np.where(among, clues @ weights, -np.inf) for among in (offered, right)]
        totals = [logsumexp(each, axis=1, keepdims=True) for each in odds]
        surplus = np.exp(odds[0] - totals[0]) - np.exp(odds[1] - totals[1])
        return (
            counts @ (totals[0] - totals[1])[:, 0] + _SHRINKAGE * weights @ weights / 2,
            np.einsum("i,ij,ijk->k", counts, surplus, clues) + _SHRINKAGE * weights,
        )

    weights = minimize(loss, np.zeros(len(names)), jac=True).x / scale
    return {name: float(f"{weight:.3g}") for name, weight in zip(names, weights, strict=True)}


def main(speech: Path) -> None:
    grammar = usual_grammar(VoiceSettings())
    takes = [*synthetic_takes(grammar), *real_takes(speech)]
    weights = {}
    for setting, boldness in _BOLDNESS.items():
        engine = open_built_in(VoiceSettings(engine=setting))
        weights[engine.name] = fitted = fit([*examples(engine, grammar, takes)])
        fitted["any guess"] = round(fitted["any guess"] + boldness, 2)
    WEIGHTS.write_text(json.dumps(weights, indent=2) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
