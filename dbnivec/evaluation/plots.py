"""What the report plots. A step leaves its plots in the sidecar of a file that it writes."""

from collections.abc import Mapping, Sequence
from typing import TypedDict

import numpy as np

MOST_POINTS = 2000


class Plot(TypedDict):
    """`series` maps each legend entry to its x and y values. An empty entry names the system."""

    title: str
    x_label: str
    y_label: str
    series: Mapping[str, tuple[list[float], list[float]]]
    scatter: bool


def curves(title: str, x_label: str, y_label: str, values: Mapping[str, Sequence[float]]) -> Plot:
    series = {name: (np.arange(1.0, len(y) + 1).tolist(), list(y)) for name, y in values.items()}
    return Plot(title=title, x_label=x_label, y_label=y_label, series=series, scatter=False)


def layer_curves(errors: Sequence[Sequence[float]]) -> Plot:
    layers = {f"layer {number}": curve for number, curve in enumerate(errors, 1)}
    return curves("Pre-training", "epoch", "reconstruction error", layers)


def embedding(title: str, vectors: np.ndarray, labels: Sequence[str]) -> Plot:
    """The two directions in which the class means of the whitened vectors differ most."""
    names, index = np.unique(labels, return_inverse=True)
    centred = vectors - vectors.mean(0, np.float64)
    # Whitening by fewer axes than items, or chance alone would part the classes.
    white = np.linalg.svd(centred, full_matrices=False)[0][:, : max(2, len(vectors) // 10)]
    means = np.array(
        [white[index == k].mean(0) * np.mean(index == k) ** 0.5 for k in range(len(names))]
    )
    points = np.pad(white @ np.linalg.svd(means)[2][:2].T, ((0, 0), (0, 2))) * len(white) ** 0.5
    shown = np.random.default_rng(0).permutation(len(points)) < MOST_POINTS
    own = (points[shown & (index == k)].round(2) for k in range(len(names)))
    series = {
        name: (p[:, 0].tolist(), p[:, 1].tolist()) for name, p in zip(names, own, strict=True)
    }
    axes = "first discriminant", "second discriminant"
    return Plot(title=title, x_label=axes[0], y_label=axes[1], series=series, scatter=True)
