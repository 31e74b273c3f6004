"""The system `best` on arrays: three models of an utterance's frames, and their product."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import numpy as np

from dbnivec.emotion.classifier import Classifier
from dbnivec.features import perturbation, voice
from dbnivec.features.functionals import FunctionalConstants, functionals
from dbnivec.features.mfcc import add_deltas
from dbnivec.features.speech import SpeechDetector, only_speech
from dbnivec.features.voice import VoiceConstants
from dbnivec.models.analysis import Analysis
from dbnivec.models.convnets.voice_net import VoiceNet
from dbnivec.models.convnets.voice_training import (
    Batch,
    VoiceNetSettings,
    random_net,
    train_voice_net,
)
from dbnivec.models.gmm import Gmm
from dbnivec.models.ivector.extractor import baum_welch
from dbnivec.models.svm.classifiers import LinearSvm
from dbnivec.storage import store

RELEVANCE = 4.0  # the relevance factor of MAP adaptation, in frames
CONTOURS = 4  # in the network's prosodic input
SHORTEST_SHARE = 0.8  # of an utterance that an excerpt for training keeps
LONGEST_EXCERPT = 640  # frames


@dataclass(frozen=True)
class BestConstants:
    """Stored with a model."""

    version: Literal[1] = 1  # of `cepstral_frames`, `supervector` and `network_inputs`
    voice: VoiceConstants = field(default_factory=VoiceConstants)
    functionals: FunctionalConstants = field(default_factory=FunctionalConstants)
    # Of the network's, the functionals' and the supervector's posteriors in the product rule. They
    # sum to more than 1 because the three are partly independent evidence.
    exponents: tuple[float, float, float] = field(
        default=(0.9, 0.4, 0.4), metadata={"key": "fusion_weights"}
    )
    # On unfamiliar audio a linear SVM is overconfident, so this share of its posterior is uniform.
    svm_smoothing: float = 0.5


@dataclass(frozen=True)
class SupervectorSvm:
    """What supervectors.svm holds."""

    ubm: Gmm
    relevance: float
    svm: LinearSvm

    def probabilities(self, cepstra: np.ndarray) -> np.ndarray:
        return self.svm.probabilities(supervector(self.ubm, cepstra, self.relevance)[None])[0]


@dataclass(frozen=True)
class BestSystem:
    network: VoiceNet
    functionals: LinearSvm
    supervectors: SupervectorSvm
    constants: BestConstants
    detector: SpeechDetector | None = None  # a model of format 1 hears the whole recording

    def analyse(self, samples: np.ndarray) -> Analysis:
        """The embedding is the network's, and then the functionals."""
        if self.detector:
            samples = only_speech(samples, self.detector)
        frames, its_functionals = describe_voice(samples, self.constants)
        embedding, posteriors = self.members(frames, its_functionals)
        probabilities = product_of_members(posteriors, self.constants)
        return Analysis(np.append(embedding, its_functionals), probabilities)

    def members(
        self, frames: np.ndarray, its_functionals: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The network's embedding, and the three members' posteriors: 3 x classes."""
        embedding = self.network.embed(*network_inputs(frames, self.constants.voice))
        posteriors = [
            self.network.probabilities(embedding),
            self.functionals.probabilities(its_functionals[None]),
            self.supervectors.probabilities(cepstral_frames(frames, self.constants.voice)),
        ]
        return embedding, np.vstack(posteriors)


def read_best_system(
    network: Path, functionals: Path, supervectors: Path
) -> tuple[BestSystem, tuple[str, ...]]:
    """From the files of its three models; and its classes."""
    classifier = store.load(functionals, Classifier)
    models = store.load(network, VoiceNet), classifier.svm, store.load(supervectors, SupervectorSvm)
    return BestSystem(*models, BestConstants()), classifier.classes


def describe_voice(samples: np.ndarray, constants: BestConstants) -> tuple[np.ndarray, np.ndarray]:
    """The frames of audio at 16 kHz, and their functionals."""
    frames = voice.voice_frames(samples, constants.voice)
    return frames, functionals(frames, constants.voice, constants.functionals)


def product_of_members(posteriors: np.ndarray, constants: BestConstants) -> np.ndarray:
    """The weighted product rule, on 3 x classes."""
    share = constants.svm_smoothing
    svms = (1 - share) * posteriors[1:] + share / posteriors.shape[1]
    exponents = np.array(constants.exponents)[:, None]
    product = np.prod(np.vstack([posteriors[0], svms]) ** exponents, axis=0)
    return (product / product.sum()).astype(np.float32)


def cepstral_frames(frames: np.ndarray, constants: VoiceConstants) -> np.ndarray:
    """frames x 48: 13 cepstra, energy, voicing and pitch, with their derivatives."""
    bands, energy = voice.log_spectrum(frames, constants)
    return add_deltas(np.hstack([bands @ voice.DCT[:, 1:14], energy, frames[:, voice.BANDS :]]))


def supervector(ubm: Gmm, frames: np.ndarray, relevance: float) -> np.ndarray:
    """The whitened statistics of eqs. 2 to 4, which an i-vector would compress."""
    zeroth, first = baum_welch(frames, ubm.posteriors(frames))
    counts = zeroth[:, None]
    shifts = (first - counts * ubm.means) / np.sqrt(ubm.variances * (counts + relevance))
    return (np.append(shifts, np.sqrt(counts)) / np.sqrt(len(frames))).astype(np.float32)


def network_inputs(frames: np.ndarray, constants: VoiceConstants) -> tuple[np.ndarray, np.ndarray]:
    """The log spectrum; and energy, voicing, pitch and its slope. All are scaled to about +-1."""
    bands, energy = voice.log_spectrum(frames, constants)
    voicing, octaves = frames[..., voice.VOICING], frames[..., voice.OCTAVES]
    slope = np.clip(20 * np.gradient(octaves, axis=-1), -2, 2)
    prosody = energy[..., 0] / 2 + 1, 3 * voicing - 1.5, 2 * octaves - 0.6, slope
    return bands / 2 + 1, np.stack(prosody, axis=-1)


def train_network(
    read: Callable[[int], np.ndarray],
    classes: np.ndarray,
    num_classes: int,
    settings: VoiceNetSettings,
    seed: int,
    device: str = "cpu",
) -> tuple[VoiceNet, dict[str, list[float]]]:
    """`read(i)` gives the frames of the utterance whose class is `classes[i]`.

    Perturbed copies are made here and never stored, so none can reach a test set.
    """
    rng, count = np.random.default_rng(seed), len(classes)
    lengths = np.array([len(read(i)) for i in range(count)])

    def epoch() -> Iterator[Batch]:
        """Excerpts of like length go together, so that a batch needs no padding."""
        speeds = perturbation.random_speeds(count, rng)
        wanted = lengths / speeds * rng.uniform(SHORTEST_SHARE, 1, count)
        groups = np.array_split(np.argsort(wanted), settings.schedule(count)[1])
        for group in (groups[i] for i in rng.permutation(len(groups))):
            # Few distinct lengths, because torch prepares its kernels anew for each.
            step = voice.LEAST_FRAMES
            length = int(np.clip(np.median(wanted[group]) // step * step, step, LONGEST_EXCERPT))
            excerpts = [perturbation.excerpt(read(i), speeds[i], length, rng) for i in group]
            perturbed = perturbation.perturbed(np.array(excerpts), rng)
            spectra, prosody = network_inputs(perturbed, VoiceConstants())
            yield Batch(perturbation.masked(spectra, rng), prosody, classes[group])

    start = random_net(voice.BANDS, CONTOURS, num_classes, settings, seed)
    counts = np.bincount(classes, minlength=num_classes)
    return train_voice_net(start, epoch, counts, settings, seed, device)
