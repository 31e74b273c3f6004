"""From the systems' predictions to the figures in results.json."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from dbnivec.evaluation import scores
from dbnivec.evaluation.predictions import Predictions
from dbnivec.evaluation.scores import MEASURES


@dataclass(frozen=True)
class Answers:
    """References, and each system's hypotheses by seed, as indices into `classes`."""

    classes: Sequence[str]
    references: np.ndarray
    systems: Mapping[str, Mapping[int, np.ndarray]]

    @classmethod
    def of(cls, systems: Mapping[str, Mapping[int, Predictions]]) -> Self:
        """From predictions that are matched. The classes are all that any of them names."""
        runs = [run for each in systems.values() for run in each.values()]
        named = (names for run in runs for names in (run.classes, run.hypotheses))
        classes = sorted(set(runs[0].references).union(*named))
        hypotheses = {
            name: {seed: indices(run.hypotheses, classes) for seed, run in each.items()}
            for name, each in systems.items()
        }
        return cls(classes, indices(runs[0].references, classes), hypotheses)

    def confusions(self, system: str, groups: np.ndarray) -> np.ndarray:
        """seeds x groups x reference x hypothesis, for items that are numbered by group."""
        runs = self.systems[system].values()
        return np.array(
            [scores.confusions(groups, self.references, each, len(self.classes)) for each in runs]
        )


def indices(values: Sequence[str], names: Sequence[str]) -> np.ndarray:
    places = {name: place for place, name in enumerate(names)}
    return np.fromiter(map(places.__getitem__, values), int, len(values))


def is_swept(row: str) -> bool:
    """A sweep's rows are named like ivector@ivector.dim=20."""
    return bool(re.search(r"@[\w.]+=", row))


def first_row(rows: Sequence[str], name: str) -> str | None:
    """The row of this name, or else in a sweep the first of this system's."""
    own = (row for row in rows if is_swept(row) and row.partition("@")[0] == name)
    return name if name in rows else next(own, None)


def summarise(answers: Answers, speakers: Sequence[str], baseline: str | None) -> dict[str, Any]:
    """Figures are means over seeds, but `confusion` is their sum."""
    names = sorted(set(speakers))
    numbered = indices(speakers, names)
    by_seed = {system: answers.confusions(system, numbered) for system in answers.systems}
    pooled = {system: counts.sum(0) for system, counts in by_seed.items()}
    draws = dict(zip(pooled, scores.bootstrap([*pooled.values()]), strict=True))
    figures = {}
    for system, counts in pooled.items():
        figures[system] = _accuracies(counts, answers.classes, names)
        if len(names) > 1:
            for name, measure in MEASURES.items():
                figures[system][f"{name}_interval"] = scores.interval(measure(draws[system]))
        if len(by_seed[system]) > 1:
            figures[system] |= _spread([*answers.systems[system]], by_seed[system].sum(1))
        if baseline and system != baseline:
            figures[system]["against_baseline"] = _gains(
                counts, pooled[baseline], draws[system], draws[baseline], len(speakers)
            )
    totals = np.bincount(answers.references, minlength=len(answers.classes))
    return {
        "systems": figures,
        "baseline": baseline,
        "classes": dict(zip(answers.classes, totals.tolist(), strict=True)),
        "scored": len(speakers),
        "speakers": len(names),
    }


def _accuracies(
    by_speaker: np.ndarray, classes: Sequence[str], speakers: Sequence[str]
) -> dict[str, Any]:
    counts = by_speaker.sum(0)
    recalls = zip(classes, scores.recalls(counts).tolist(), strict=True)
    return {name: float(measure(counts)) for name, measure in MEASURES.items()} | {
        "recall": {name: recall for name, recall in recalls if not np.isnan(recall)},
        "confusion": counts.tolist(),
        "wa_by_speaker": dict(zip(speakers, scores.weighted_accuracy(by_speaker), strict=True)),
    }


def _spread(seeds: Sequence[int], by_seed: np.ndarray) -> dict[str, Any]:
    figures = {
        seed: {name: float(measure(counts)) for name, measure in MEASURES.items()}
        for seed, counts in zip(seeds, by_seed, strict=True)
    }
    spread = {f"{name}_std": np.std(measure(by_seed), ddof=1) for name, measure in MEASURES.items()}
    return spread | {"seeds": figures}


def _gains(
    ours: np.ndarray, baseline: np.ndarray, our_draws: np.ndarray, its_draws: np.ndarray, count: int
) -> dict[str, Any]:
    gains: dict[str, Any] = {}
    for name, measure in MEASURES.items():
        new, old = float(measure(ours.sum(0))), float(measure(baseline.sum(0)))
        gains[name] = {"gain": new - old, "z_test_p": scores.z_test(new, old, count)}
        if len(ours) > 1:
            resampled = measure(our_draws) - measure(its_draws)
            gains[name]["interval"] = scores.interval(resampled)
            gains[name]["bootstrap_p"] = scores.p_of_no_gain(resampled)
    return gains
