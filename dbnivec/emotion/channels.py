"""An answer for each party of a call."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dbnivec.kaldi.waves import Clip
from dbnivec.pipeline.bundle import NO_SPEECH

Answer = dict[str, Any]


def label_channels(label: Callable[[np.ndarray], Answer], clip: Clip) -> Answer:
    """The answer for the clip's own channel, with `channels` if another holds other speech."""
    main = label(clip.samples)
    answers = [main if each is clip.samples else label(each) for each in clip.parties()]
    if all(each is main or each["label"] == NO_SPEECH for each in answers):
        return main
    return main | {"channels": [{"channel": n} | each for n, each in enumerate(answers)]}
