"""Stage 2: MFCCs with their first and second derivatives."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby

import numpy as np

from dbnivec.audio import FULL_SCALE, SAMPLE_RATE, from_array
from dbnivec.emotion.systems import Exp
from dbnivec.errors import InputError
from dbnivec.features.mfcc import MfccSettings, add_deltas, mfcc
from dbnivec.jobs.task import Task
from dbnivec.kaldi.datadir import Utterance, read_features
from dbnivec.kaldi.lists import refuse
from dbnivec.pipeline import streams
from dbnivec.pipeline.speech import require_speech
from dbnivec.pipeline.streams import Extracted, Frontend, Reader

MFCC = "mfcc"


def frame_features(samples: np.ndarray, settings: MfccSettings) -> np.ndarray:
    """frames x 39, by default."""
    return add_deltas(mfcc(samples, settings))


def compute_features(exp: Exp) -> Iterator[Task]:
    return streams.shard_tasks(exp, _frontend(exp))


def list_features(exp: Exp) -> Iterator[Task]:
    return streams.table_tasks(exp, _frontend(exp))


def survey_audio(exp: Exp) -> Iterator[Task]:
    return streams.survey_task(exp, _frontend(exp))


def list_skipped(exp: Exp) -> Iterator[Task]:
    return streams.skipped_task(exp, "corpus", "audio")


def _frontend(exp: Exp) -> Frontend:
    settings, by_speaker = exp.settings.mfcc, exp.settings.speaker_normalisation

    def compute(samples: np.ndarray) -> list[np.ndarray]:
        require_speech(samples, settings)
        return [frame_features(samples, settings)]

    read = streams.from_audio(compute, int(settings.sample_frequency), exp.options["channel"])
    if all(each.feats for each in exp.utterances.values()):
        read = _given
    return Frontend(
        [MFCC],
        _speaker_normalised(read) if by_speaker else read,
        {"mfcc": settings, "speaker_normalisation": by_speaker},
        whole_speakers=by_speaker,
    )


def _given(utterances: Sequence[Utterance]) -> Iterator[Extracted]:
    """The features that came with a data dir, of any dimension, as they are."""
    faults: list[str] = []
    for each, frames in read_features(utterances, faults):
        facts = each.id, each.duration or len(frames) / 100, streams.array_digest(frames)
        yield Extracted(*facts, [frames]) if len(frames) else Extracted(*facts, [], "no frames")
    refuse(faults)


def _speaker_normalised(read: Reader) -> Reader:
    """Zero mean and unit variance over each speaker's frames."""

    def read_normalised(utterances: Sequence[Utterance]) -> Iterator[Extracted]:
        for _, group in groupby(utterances, lambda each: each.speaker):
            found = list(read(list(group)))
            if matrices := [matrix for each in found for matrix in each.matrices]:
                frames = np.concatenate(matrices)
                mean, deviation = frames.mean(0, np.float64), frames.std(0, np.float64)
                scale = np.where(deviation > 0, deviation, 1)
            for each in found:
                scaled = [((matrix - mean) / scale).astype(np.float32) for matrix in each.matrices]
                yield each._replace(matrices=scaled)

    return read_normalised


def audio_frontend(
    exp: Exp,
    names: Sequence[str],
    compute: Callable[[np.ndarray], Sequence[np.ndarray]],
    settings: Mapping[str, object],
) -> Frontend:
    """For the systems beyond the paper. It skips nothing: the MFCCs' tables say what is used."""
    if silent := [each.id for each in exp.utterances.values() if not each.wav]:
        raise InputError(
            f"{silent[0]} has features but no audio, which `best` and `pretrained` need; "
            "add a wav.scp, or use --systems paper"
        )
    rate = int(exp.settings.mfcc.sample_frequency)
    read = streams.from_audio(
        lambda samples: compute(at_16_khz(samples, rate)), rate, exp.options["channel"]
    )
    return Frontend(names, read, {**settings, "sample_frequency": rate})


def at_16_khz(samples: np.ndarray, rate: int) -> np.ndarray:
    return samples if rate == SAMPLE_RATE else from_array(samples / FULL_SCALE, rate)
