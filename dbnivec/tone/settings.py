"""Every setting of the tone recipes. Where Chao et al. give a value, it is the default."""

from dataclasses import dataclass, field
from typing import ClassVar

from dbnivec.features.encoder import EncoderSettings
from dbnivec.features.mfcc import MfccSettings
from dbnivec.features.pitch import PitchSettings
from dbnivec.features.speech import SpeechDetector
from dbnivec.models.dbn.network import FinetuneSettings
from dbnivec.models.dbn.rbm import RbmSettings
from dbnivec.models.svm.classifiers import RbfSvmSettings
from dbnivec.settings import setting
from dbnivec.tone.aligner_training import AlignerSettings
from dbnivec.tone.articulation import ArticulationSettings
from dbnivec.tone.best.model import BestSettings
from dbnivec.tone.pretrained import PretrainedSettings

PRETRAIN = RbmSettings(
    hidden=(60, 50, 50, 50),
    units="bernoulli",
    learning_rate=0.001,
    momentum=0.9,
    epochs=50,
    batch_size=128,
    first_variance=0.04,
)
FINETUNE = FinetuneSettings("sgd", learning_rate=0.01, momentum=0.9, epochs=200, batch_size=256)


@dataclass(frozen=True)
class Settings:
    PAPER: ClassVar[str] = "tone"

    tones: str = setting(
        "spoken",
        "of characters: spoken (with sandhi) or dictionary; pinyin stays as written",
        choices=("spoken", "dictionary"),
    )
    textgrids: bool = setting(True, "write a Praat TextGrid for each utterance")
    detector: SpeechDetector = field(default_factory=SpeechDetector)
    mfcc: MfccSettings = field(default_factory=MfccSettings)
    pitch: PitchSettings = field(default_factory=PitchSettings)
    aligner: AlignerSettings = field(default_factory=AlignerSettings)
    articulation: ArticulationSettings = field(default_factory=ArticulationSettings)
    pretrain: RbmSettings = PRETRAIN
    finetune: FinetuneSettings = FINETUNE
    svm: RbfSvmSettings = field(default_factory=RbfSvmSettings)
    best: BestSettings = field(default_factory=BestSettings)
    encoder: EncoderSettings = field(default_factory=EncoderSettings)
    pretrained: PretrainedSettings = field(default_factory=PretrainedSettings)
