"""The model files of a work folder in format 1, with the outputs that dbnivec 0.1.0 gave."""

import json
from pathlib import Path

import numpy as np
import pytest

from dbnivec.emotion import best, classifier, network
from dbnivec.models.convnets.voice_net import VoiceNet
from dbnivec.storage import store
from dbnivec.tone.aligner import Aligner
from dbnivec.tone.articulation import Articulation
from dbnivec.tone.best.model import ContourModel
from dbnivec.tone.classifier import Classifier, ToneDbn
from dbnivec.tone.text import syllables

WORK = Path(__file__).parent / "format1/work"
SPANS = np.array([[5, 25], [25, 50]])


def ripples(*shape):
    return np.sin(np.arange(np.prod(shape)) ** 2 / 7).reshape(shape).astype(np.float32)


def speech():
    return ripples(60, 4), [0.5, 150] + [0.4, 30] * ripples(60, 2), SPANS


def probabilities(*shape):
    return lambda model: model.probabilities(ripples(*shape))


FILES = {
    "emotion/pretrain/final.rbms": (
        network.PretrainedRbms,
        lambda model: model.stack.forward(model.standardise(ripples(2, 18))),
    ),
    "emotion/dbn/final.dbn": (network.FrameNetwork, lambda model: model.posteriors(ripples(2, 18))),
    "emotion/dbn/final.svm": (classifier.Classifier, probabilities(2, 4)),
    "emotion/best/final.net": (
        VoiceNet,
        lambda model: model.probabilities(model.embed(ripples(32, 48), ripples(32, 4))),
    ),
    "emotion/best/functionals.svm": (classifier.Classifier, probabilities(2, 1958)),
    "emotion/best/supervectors.svm": (best.SupervectorSvm, probabilities(30, 48)),
    "emotion/pretrained/final.svm": (classifier.Classifier, probabilities(2, 64)),
    "tone/align/final.hmm": (
        Aligner,
        lambda model: model.align(3 * ripples(60, 4), syllables("ma shu")).spans,
    ),
    "tone/articulation/half0.mlps": (
        Articulation,
        lambda model: model.features(ripples(60, 12), SPANS),
    ),
    "tone/dbn_svm/final.dbn": (ToneDbn, lambda model: model(ripples(2, 61))),
    "tone/dbn_svm/final.svm": (Classifier, probabilities(2, 61)),
    "tone/p_svm/final.svm": (Classifier, probabilities(2, 42)),
    "tone/best/final.net": (ContourModel, lambda model: model.probabilities(*speech())),
}


@pytest.mark.parametrize("name", FILES)
def test_outputs_as_recorded(name):
    kind, apply = FILES[name]
    expected = json.loads((WORK / "outputs.json").read_text())[name]
    assert np.ravel(apply(store.load(WORK / name, kind))) == pytest.approx(expected, abs=1e-4)
