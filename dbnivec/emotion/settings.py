"""Every setting of the emotion recipes. Where Xia and Liu give a value, it is the default."""

from dataclasses import dataclass, field
from typing import ClassVar

from dbnivec.features.encoder import EncoderSettings
from dbnivec.features.frontend import FrontendSettings
from dbnivec.features.mfcc import MfccSettings
from dbnivec.features.speech import SpeechDetector
from dbnivec.models.convnets.voice_training import VoiceNetSettings
from dbnivec.models.dbn.network import FinetuneSettings
from dbnivec.models.dbn.rbm import RbmSettings
from dbnivec.models.gmm import GmmSettings
from dbnivec.models.ivector.extractor import IvectorSettings
from dbnivec.models.svm.classifiers import LinearSvmSettings
from dbnivec.settings import setting


@dataclass(frozen=True)
class StatsSettings:
    normalise: bool = setting(False, "scale each frame's DBN outputs to sum to 1")
    reestimate: bool = setting(False, "refit the Gaussians to the DBN's outputs")


@dataclass(frozen=True)
class BestSettings:
    network: VoiceNetSettings = field(default_factory=VoiceNetSettings)
    ubm: GmmSettings = field(default_factory=lambda: GmmSettings(32, num_iters=6))


@dataclass(frozen=True)
class Settings:
    PAPER: ClassVar[str] = "emotion"

    classes: tuple[str, ...] = setting((), "the classes to keep; empty keeps all")
    given_features: bool = setting(True, "use a data dir's feats.scp, if any, in place of MFCCs")
    speaker_normalisation: bool = setting(False, "reads a test speaker's other utterances")
    length_normalisation: bool = setting(True, "centre i-vectors and scale them to length 1")
    detector: SpeechDetector = field(default_factory=SpeechDetector)
    mfcc: MfccSettings = field(default_factory=MfccSettings)
    frontend: FrontendSettings = field(default_factory=FrontendSettings)
    ubm: GmmSettings = field(default_factory=GmmSettings)
    emotion_gmm: GmmSettings = field(default_factory=lambda: GmmSettings(32, num_iters=10))
    pretrain: RbmSettings = field(default_factory=RbmSettings)
    finetune: FinetuneSettings = field(default_factory=FinetuneSettings)
    stats: StatsSettings = field(default_factory=StatsSettings)
    ivector: IvectorSettings = field(default_factory=IvectorSettings)
    svm: LinearSvmSettings = field(default_factory=LinearSvmSettings)
    best: BestSettings = field(default_factory=BestSettings)
    encoder: EncoderSettings = field(default_factory=EncoderSettings)
