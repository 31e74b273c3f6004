#!/usr/bin/env python3
"""Train the two cascaded articulatory MLPs of section 2.2, on one half of the speakers."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from dbnivec.kaldi.lists import read_list
from dbnivec.kaldi.objects import read_int_vector
from dbnivec.pipeline.archives import Table, write_sidecar
from dbnivec.pipeline.data import column
from dbnivec.pipeline.step import DEVICE, SEED, configured, option, reads, step, writes
from dbnivec.storage import store
from dbnivec.tone.aligner import Aligner
from dbnivec.tone.articulation import ArticulationSettings, train_articulation
from dbnivec.tone.settings import Settings
from dbnivec.tone.syllables import reads_labels, sample_frames


@step()
def main(
    data: Path = reads("a data dir", "utt2spk"),
    mfcc: Path = reads("an scp of its MFCCs"),
    labels: Path = reads_labels(),
    ali: Path = reads("an scp of each frame's initial or final"),
    aligner: Path = reads("final.hmm, for its mean cepstrum"),
    mlps: Path = writes("half0.mlps or half1.mlps; its sidecar lists that half's utterances"),
    half: int = option(0, "0 or 1"),
    settings: ArticulationSettings = configured(Settings, "articulation"),
    seed: int = SEED,
    device: str = DEVICE,
) -> None:
    keys = sorted(read_list(labels))
    speakers = dict(zip(keys, column(data / "utt2spk", keys), strict=True))
    own = {key: speakers[key] for key, side in halves(speakers).items() if side == half % 2}
    cepstra, normalised = Table(mfcc), store.load(aligner, Aligner).normalised
    frames = sample_frames(own.items(), lambda key: normalised(cepstra[key]), settings.max_frames)
    units = list(map(Table(ali, decode=read_int_vector).__getitem__, frames))
    store.save(mlps, train_articulation(list(frames.values()), units, settings, seed, device)[0])
    write_sidecar(mlps, utterances=list(own))


def halves(speakers: Mapping[str, str]) -> dict[str, int]:
    """0 or 1 for each utterance, by speaker and as evenly as may be. A lone speaker is split."""
    counts = Counter(speakers.values())
    if len(counts) == 1:
        return {key: index % 2 for index, key in enumerate(speakers)}
    sizes, half_of = [0, 0], {}
    for speaker, count in counts.most_common():
        half_of[speaker] = half = sizes.index(min(sizes))
        sizes[half] += count
    return {key: half_of[speaker] for key, speaker in speakers.items()}
