"""Checking a data dir before any training: its lists, its audio and its features."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from dbnivec.audio import SAMPLE_RATE, Recording
from dbnivec.audio.channels import hold_different_speech
from dbnivec.audio.recording import variance
from dbnivec.audio.spectra import upsampled_from
from dbnivec.kaldi.datadir import Utterance, read_features, survey
from dbnivec.kaldi.lists import by_key, read_lines, refuse
from dbnivec.kaldi.waves import readable_clips

SILENT = 10 ** (-40 / 20)  # of the loudest channel


def validate_data_dir(
    folder: Path,
    *,
    audio: bool = True,
    features: bool = True,
    channel: int | None = None,
    encoding: str | None = None,
    remark: Callable[[str], None] | None = None,
) -> list[Utterance]:
    """The utterances, with durations if their audio was read. Refuses with every fault at once.

    `remark` is given a line for each recording that is valid but may not be what its owner thinks.
    """
    utterances, faults = survey(folder, encoding)
    faults += _speaker_faults(folder, encoding)
    utterances = readable(
        utterances, faults, audio=audio, features=features, channel=channel, remark=remark
    )
    refuse(faults)
    return utterances


def readable(
    utterances: Sequence[Utterance],
    faults: list[str],
    *,
    audio: bool = True,
    features: bool = True,
    channel: int | None = None,
    remark: Callable[[str], None] | None = None,
) -> list[Utterance]:
    """Those whose audio and features can be read. What is wrong with the rest goes to `faults`."""
    with_audio = [each for each in utterances if audio and each.wav is not None]
    with_features = [each for each in utterances if features and each.feats is not None]
    durations = dict(_durations(with_audio, faults, channel, remark))
    have_features = {each.id for each, _ in read_features(with_features, faults)}
    failed = {each.id for each in with_audio if each.id not in durations}
    failed |= {each.id for each in with_features if each.id not in have_features}
    return [
        replace(each, duration=durations.get(each.id, each.duration))
        for each in utterances
        if each.id not in failed
    ]


def _durations(
    utterances: Sequence[Utterance],
    faults: list[str],
    channel: int | None,
    remark: Callable[[str], None] | None,
) -> Iterator[tuple[str, float]]:
    previous = None  # the segments of a recording come together
    for each, clip in readable_clips(utterances, SAMPLE_RATE, channel, faults):
        if remark and clip.recording is not previous and (odd := [*_oddities(clip.recording)]):
            remark(f"{each.recording or each.id}: {clip.recording.name}: {'; '.join(odd)}")
        previous = clip.recording
        yield each.id, len(clip.sound) / SAMPLE_RATE


def _oddities(recording: Recording) -> Iterator[str]:
    if not len(recording.samples):
        return
    channels, rate = recording.channels(), recording.rate
    levels = [variance(each) ** 0.5 for each in channels]
    if len(levels) > 1:
        kind = "stereo" if len(levels) == 2 else f"{len(levels)} channels"
        yield kind + ", with different speech on each" * hold_different_speech(channels, rate)
    for number, level in enumerate(levels):
        if level < max(1, SILENT * max(levels)):
            yield f"channel {number} is silent" if len(levels) > 1 else "silent"
    if rate < SAMPLE_RATE:
        yield f"{rate} Hz, so upsampled for a model of {SAMPLE_RATE} Hz"
    elif lower := upsampled_from(channels[levels.index(max(levels))], rate):
        yield f"{rate} Hz, but seems upsampled from {lower} Hz"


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
