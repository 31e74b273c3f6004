"""From the systems' class scores to the figures in results.json."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dbnivec.evaluation import scores

MEASURES = {"wa": scores.weighted_accuracy, "ua": scores.unweighted_accuracy}


@dataclass(frozen=True)
class Items:
    """What is scored, utterances or syllables, pooled over folds."""

    classes: Sequence[str]
    ids: Sequence[str]
    references: Sequence[str]
    speakers: Sequence[str]
    folds: Sequence[str]

    def confusions(self, class_scores: np.ndarray) -> np.ndarray:
        """speakers x reference x hypothesis, from items x classes scores."""
        speakers = np.unique(self.speakers, return_inverse=True)[1]
        references = np.array([self.classes.index(name) for name in self.references])
        return scores.confusions(speakers, references, class_scores.argmax(1), len(self.classes))


def summarise(
    items: Items, systems: Mapping[str, Mapping[int, np.ndarray]], baseline: str
) -> dict[str, Any]:
    """`systems` holds items x classes scores by system and seed. Figures are means over seeds."""
    speakers = sorted(set(items.speakers))
    by_seed = {
        name: {seed: items.confusions(each) for seed, each in runs.items()}
        for name, runs in systems.items()
    }
    pooled = {name: np.sum(list(runs.values()), axis=0) for name, runs in by_seed.items()}
    figures = {}
    for name, counts in pooled.items():
        figures[name] = _accuracies(counts, items.classes, speakers)
        if len(by_seed[name]) > 1:
            figures[name] |= _spread(by_seed[name])
        if baseline in pooled and name != baseline:
            figures[name]["against_baseline"] = _gains(counts, pooled[baseline], len(items.ids))
    return {
        "systems": figures,
        "baseline": baseline,
        "classes": {name: items.references.count(name) for name in items.classes},
        "scored": len(items.ids),
        "speakers": len(speakers),
        "folds": len(set(items.folds)),
    }


def _accuracies(
    by_speaker: np.ndarray, classes: Sequence[str], speakers: Sequence[str]
) -> dict[str, Any]:
    counts = by_speaker.sum(0)
    figures: dict[str, Any] = {}
    for name, measure in MEASURES.items():
        figures[name] = float(measure(counts))
        if len(speakers) > 1:
            figures[f"{name}_interval"] = scores.interval(scores.bootstrap(measure, by_speaker))
    recalls = zip(classes, scores.recalls(counts).tolist(), strict=True)
    return figures | {
        "recall": {name: recall for name, recall in recalls if not np.isnan(recall)},
        "confusion": counts.tolist(),
        "wa_by_speaker": dict(zip(speakers, scores.weighted_accuracy(by_speaker), strict=True)),
    }


def _spread(runs: Mapping[int, np.ndarray]) -> dict[str, Any]:
    seeds = {
        seed: {name: float(measure(counts.sum(0))) for name, measure in MEASURES.items()}
        for seed, counts in runs.items()
    }
    spread = {f"{m}_std": np.std([each[m] for each in seeds.values()], ddof=1) for m in MEASURES}
    return spread | {"seeds": seeds}


def _gains(ours: np.ndarray, baseline: np.ndarray, count: int) -> dict[str, Any]:
    gains: dict[str, Any] = {}
    for name, measure in MEASURES.items():
        new, old = float(measure(ours.sum(0))), float(measure(baseline.sum(0)))
        gains[name] = {"gain": new - old, "z_test_p": scores.z_test(new, old, count)}
        if len(ours) > 1:
            resampled = scores.bootstrap(measure, ours) - scores.bootstrap(measure, baseline)
            gains[name]["interval"] = scores.interval(resampled)
            gains[name]["bootstrap_p"] = scores.p_of_no_gain(resampled)
    return gains
