"""Checking a data dir before any training: its lists, its audio and its features."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dbnivec.audio import SAMPLE_RATE
from dbnivec.kaldi.datadir import Utterance, read_features, read_waves, survey
from dbnivec.kaldi.lists import by_key, read_lines, refuse


def validate_data_dir(
    folder: Path,
    *,
    audio: bool = True,
    features: bool = True,
    channel: int | None = None,
    encoding: str | None = None,
) -> list[Utterance]:
    """The utterances, with durations if their audio was read. Refuses with every fault at once."""
    utterances, faults = survey(folder, encoding)
    faults += _speaker_faults(folder, encoding)
    utterances = readable(utterances, faults, audio=audio, features=features, channel=channel)
    refuse(faults)
    return utterances


def readable(
    utterances: Sequence[Utterance],
    faults: list[str],
    *,
    audio: bool = True,
    features: bool = True,
    channel: int | None = None,
) -> list[Utterance]:
    """Those whose audio and features can be read. What is wrong with the rest goes to `faults`."""
    with_audio = [each for each in utterances if audio and each.wav is not None]
    with_features = [each for each in utterances if features and each.feats is not None]
    durations = {
        each.id: len(samples) / SAMPLE_RATE
        for each, samples in read_waves(with_audio, SAMPLE_RATE, channel, faults)
    }
    have_features = {each.id for each, _ in read_features(with_features, faults)}
    failed = {each.id for each in with_audio if each.id not in durations}
    failed |= {each.id for each in with_features if each.id not in have_features}
    return [
        replace(each, duration=durations.get(each.id, each.duration))
        for each in utterances
        if each.id not in failed
    ]


def _speaker_faults(folder: Path, encoding: str | None) -> list[str]:
    """Where spk2utt, which is optional, is not utt2spk turned round."""
    path = folder / "spk2utt"
    if not path.exists():
        return []
    faults: list[str] = []
    utt2spk = by_key("utt2spk", read_lines(folder / "utt2spk", encoding), [])
    stated = {(key, line.value) for key, line in utt2spk.items()}
    lines = by_key(path, read_lines(path, encoding), faults).values()
    listed = {(key, line.key) for line in lines for key in line.value.split()}
    return faults + [
        f"{path}: disagrees with utt2spk about {key}; rebuild it with utils/fix_data_dir.sh"
        for key in sorted({key for key, _ in stated ^ listed})
    ]
