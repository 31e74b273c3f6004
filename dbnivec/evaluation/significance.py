"""Intervals and paired tests that hold their level with few speakers.

Each takes a value for each item, such as 100 if it is right, or the difference of two such. WA and
UA are both the mean over `strata` of the mean value in each: WA has one stratum, and UA one for
each class. `units` numbers what is independent: the speakers, or failing those the items.
"""

from collections.abc import Sequence

import numpy as np

LEVEL = 0.05
MOST_OUTCOMES = 2**20  # of an exact test
DRAWS = 50_000  # of one that would have more


def mean(values: np.ndarray, strata: np.ndarray) -> float:
    return float(_weights(strata) @ values)


def _weights(strata: np.ndarray) -> np.ndarray:
    sizes = np.bincount(strata)
    return 1 / (sizes[strata] * np.count_nonzero(sizes))


def interval(values: np.ndarray, strata: np.ndarray, units: np.ndarray) -> list[float]:
    """Student's 95%, on the jackknife's standard error.

    A few speakers can agree by chance, so that error is never taken to be less than the items'.
    """
    from scipy.special import stdtrit

    error = max(_jackknife(values, strata, each) for each in (units, np.arange(len(units))))
    centre, margin = mean(values, strata), float(error * stdtrit(units.max(), 1 - LEVEL / 2))
    return [centre - margin, centre + margin]


def _jackknife(values: np.ndarray, strata: np.ndarray, units: np.ndarray) -> float:
    """The standard error of the mean, from how it moves as each unit in turn is left out."""
    sizes, sums = np.bincount(strata), np.bincount(strata, values)
    cells, cell_of = np.unique(units * len(sizes) + strata, return_inverse=True)
    unit, stratum = np.divmod(cells, len(sizes))
    size, total = np.bincount(cell_of), np.bincount(cell_of, values)
    moves = (size * sums[stratum] / sizes[stratum] - total) / np.maximum(sizes[stratum] - size, 1)
    by_unit = np.bincount(unit, moves) / np.count_nonzero(sizes)
    return float(np.sqrt((len(by_unit) - 1) * by_unit.var()))


def paired_p(gains: np.ndarray, strata: np.ndarray, units: np.ndarray) -> float:
    """The two-sided permutation test: how often swapping the two systems' answers for any of the
    units makes as large a difference. Over items, and for WA, that is McNemar's exact test.
    """
    from scipy.special import gammaln

    shares = np.bincount(units, gains * _weights(strata))
    # A swap changes the sign of a unit's share. Of equal shares it only matters how many change.
    sizes, counts = np.unique(np.abs(shares).round(13), return_counts=True)
    sizes, counts = sizes[sizes > 0], counts[sizes > 0]
    observed = abs(np.sum(shares.round(13))) - 1e-9
    if np.log2(counts + 1).sum() > np.log2(MOST_OUTCOMES):
        rng, totals = np.random.default_rng(0), np.zeros(DRAWS)
        for size, count in zip(sizes, counts, strict=True):
            totals += size * (count - 2 * rng.binomial(count, 0.5, DRAWS))
        return float((np.sum(np.abs(totals) >= observed) + 1) / (DRAWS + 1))
    totals, log_ways = np.zeros(1), np.zeros(1)
    for size, count in zip(sizes, counts, strict=True):
        swapped = np.arange(count + 1)
        log_choices = gammaln(count + 1) - gammaln(swapped + 1) - gammaln(count - swapped + 1)
        totals = np.add.outer(totals, size * (count - 2 * swapped)).ravel()
        log_ways = np.add.outer(log_ways, log_choices).ravel()
    ways = np.exp(log_ways - log_ways.max())
    return float(ways[np.abs(totals) >= observed].sum() / ways.sum())


def holm(ps: Sequence[float]) -> list[float]:
    """Corrected for their number: at a level, the chance of any false finding stays below it."""
    order, corrected = np.argsort(ps), np.zeros(len(ps))
    corrected[order] = np.maximum.accumulate(np.sort(ps) * np.arange(len(ps), 0, -1))
    return corrected.clip(max=1).tolist()
