"""From the systems' predictions to the figures in results.json."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from dbnivec.errors import InputError
from dbnivec.evaluation import scores, significance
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

    def interval(self, system: str, measure: str, units: np.ndarray) -> list[float]:
        """Of WA or UA. `units` numbers the items by speaker, or failing that one by one."""
        found = significance.interval(self._right(system), self._strata(measure), units)
        return np.clip(found, 0, 100).tolist()

    def gain(self, system: str, baseline: str, measure: str, units: np.ndarray) -> dict[str, Any]:
        """The `gain`; and with several units its `interval` and the permutation test's `p`."""
        gains, strata = self._right(system) - self._right(baseline), self._strata(measure)
        found: dict[str, Any] = {"gain": significance.mean(gains, strata)}
        if units.any():
            interval = np.clip(significance.interval(gains, strata, units), -100, 100).tolist()
            found |= {"interval": interval, "p": significance.paired_p(gains, strata, units)}
        return found

    def accuracy(self, system: str, measure: str) -> float:
        return significance.mean(self._right(system), self._strata(measure))

    def _right(self, system: str) -> np.ndarray:
        """For each item, the per cent of the seeds under which the system is right."""
        return 100 * np.mean([run == self.references for run in self.systems[system].values()], 0)

    def _strata(self, measure: str) -> np.ndarray:
        return self.references if measure == "ua" else np.zeros_like(self.references)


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


def baseline_row(rows: Sequence[str], asked: str) -> str:
    """The row that --baseline names."""
    if found := first_row(rows, asked):
        return found
    raise InputError(f"--baseline: there is no row {asked}; choose from {', '.join(rows)}")


def summarise(answers: Answers, speakers: Sequence[str], baseline: str | None) -> dict[str, Any]:
    """Figures are means over seeds, but `confusion` is their sum."""
    names = sorted(set(speakers))
    numbered = indices(speakers, names)
    figures: dict[str, Any] = {}
    for system, runs in answers.systems.items():
        by_seed = answers.confusions(system, numbered)
        own = figures[system] = _accuracies(by_seed.sum(0), answers.classes, names)
        if len(names) > 1:
            own |= {f"{m}_interval": answers.interval(system, m, numbered) for m in MEASURES}
        if len(runs) > 1:
            own |= _over_seeds(list(runs), by_seed.sum(1))
        if baseline and system != baseline:
            own["against_baseline"] = {
                m: answers.gain(system, baseline, m, numbered)
                | {"z_test_p": scores.z_test(own[m], answers.accuracy(baseline, m), len(speakers))}
                for m in MEASURES
            }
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


def _over_seeds(seeds: Sequence[int], by_seed: np.ndarray) -> dict[str, Any]:
    figures = {
        seed: {name: float(measure(counts)) for name, measure in MEASURES.items()}
        for seed, counts in zip(seeds, by_seed, strict=True)
    }
    stds = {f"{name}_std": np.std(measure(by_seed), ddof=1) for name, measure in MEASURES.items()}
    return stds | {"seeds": figures}
