"""The ensembles of syllable networks behind `best` and `pretrained`."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from dbnivec.models.convnets.syllable_net import SyllableNet
from dbnivec.models.convnets.syllable_training import (
    Batch,
    NetworkSettings,
    random_net,
    train_syllable_net,
)
from dbnivec.tone.text.pinyin import FINALS, INITIALS, TONE_COUNT, Syllable

_INITIALS = ("", *INITIALS)

Losses = dict[str, list[float]]  # of each network, in each epoch


def targets_of(syllables: Sequence[Syllable]) -> np.ndarray:
    """syllables x (tone, initial, final). The last two are side tasks, and never inputs."""
    return np.array(
        [(each.tone, _INITIALS.index(each.initial), FINALS.index(each.final)) for each in syllables]
    )


def train_ensemble(
    epoch: Callable[[], Iterator[tuple[float, Batch]]],
    count: int,
    settings: NetworkSettings,
    rng: np.random.Generator,
    device: str,
) -> tuple[tuple[SyllableNet, ...], Losses]:
    """`count` networks in float16, each from a start and on batches of its own."""
    _, steps, features = next(epoch())[1].inputs.shape
    nets, losses, sides = [], {}, (len(_INITIALS), len(FINALS))
    for number, seed in enumerate(rng.integers(2**31, size=count).tolist(), 1):
        start = random_net(steps, features, TONE_COUNT, settings, seed)
        net, loss = train_syllable_net(start, epoch, sides, settings, seed, device)
        nets.append(net.astype(np.float16))
        losses[f"network {number}"] = loss
    return tuple(nets), losses
