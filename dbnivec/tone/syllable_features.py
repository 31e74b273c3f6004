"""Stages 5 and 6: 42 prosodic and 19 articulatory features for each syllable (section 2).

Articulatory networks are trained on each half of the training speakers. Each half gets its features
from the other half's networks, and unseen speakers get theirs from the first half's. So all
features come from networks of one strength that never heard the speaker.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from dbnivec.features import prosody
from dbnivec.jobs.task import Task, archive
from dbnivec.pipeline import store
from dbnivec.pipeline.archives import with_history, write_history, write_table
from dbnivec.pipeline.experiment import Fold
from dbnivec.tone.alignments import Aligned, Speech, sample
from dbnivec.tone.articulation import Articulation, train_articulation
from dbnivec.tone.labels import speakers_digest
from dbnivec.tone.systems import ARTICULATORY, PAPER, Exp, folds_for

PROSODY, ARTICULATION = "prosody", "articulation"


def prosodic_features(speech: Speech) -> np.ndarray:
    return prosody.syllable_features(speech.pitch, speech.mfccs[:, 0], speech.spans)


def features_path(exp: Exp, kind: str, fold: Fold, part: str) -> Path:
    """A matrix for each utterance: syllables x features."""
    return exp.folder(kind, fold) / f"{part}.scp"


def compute_prosody(exp: Exp) -> Iterator[Task]:
    for fold, part in exp.parts(folds_for(exp, PAPER)):
        yield Task(
            f"{PROSODY}/{fold.id}/{part}",
            partial(_write_prosody, exp, fold, part),
            inputs=Aligned.files(exp, fold, part),
            outputs=archive(features_path(exp, PROSODY, fold, part)),
            settings={},
        )


def _write_prosody(exp: Exp, fold: Fold, part: str) -> None:
    aligned = Aligned(exp, fold, part)
    found = ((key, prosodic_features(aligned.speech(key))) for key in aligned.keys)
    write_table(features_path(exp, PROSODY, fold, part), found)


def halves(exp: Exp, keys: Sequence[str]) -> dict[str, int]:
    """0 or 1 for each utterance, by speaker and as evenly as may be. A lone speaker is split."""
    speakers = Counter(exp.utterances[key].speaker for key in keys)
    if len(speakers) == 1:
        return {key: index % 2 for index, key in enumerate(keys)}
    sizes, half_of = [0, 0], {}
    for speaker, count in speakers.most_common():
        half_of[speaker] = half = sizes.index(min(sizes))
        sizes[half] += count
    return {key: half_of[exp.utterances[key].speaker] for key in keys}


def networks_path(exp: Exp, fold: Fold, half: int = 0) -> Path:
    return exp.folder(ARTICULATION, fold) / f"half{half}.mlps"


def train_networks(exp: Exp) -> Iterator[Task]:
    for fold in folds_for(exp, ARTICULATORY):
        for half in (0, 1):
            yield Task(
                f"{ARTICULATION}/{fold.id}/half{half}",
                partial(_train, exp, fold, half),
                inputs=Aligned.files(exp, fold, "train"),
                outputs=with_history(networks_path(exp, fold, half)),
                settings={
                    "articulation": exp.settings.articulation,
                    "seed": fold.seed,
                    "device": exp.device,
                    **speakers_digest(exp, fold),
                },
            )


def _train(exp: Exp, fold: Fold, half: int) -> None:
    aligned, settings = Aligned(exp, fold, "train"), exp.settings.articulation
    keys = [key for key, side in halves(exp, aligned.keys).items() if side == half]
    frames = sample(exp, keys, lambda key: aligned.speech(key).normalised, settings.max_frames)
    units = [aligned.units[key] for key in frames]
    networks, history = train_articulation(
        list(frames.values()), units, settings, fold.seed, exp.device
    )
    store.save(networks_path(exp, fold, half), networks)
    write_history(networks_path(exp, fold, half), history)


def compute_articulation(exp: Exp) -> Iterator[Task]:
    for fold, part in exp.parts(folds_for(exp, ARTICULATORY)):
        yield Task(
            f"{ARTICULATION}/{fold.id}/{part}",
            partial(_write_articulation, exp, fold, part),
            inputs=[
                *Aligned.files(exp, fold, part),
                *(networks_path(exp, fold, k) for k in (0, 1)),
            ],
            outputs=archive(features_path(exp, ARTICULATION, fold, part)),
            settings=speakers_digest(exp, fold),
        )


def _write_articulation(exp: Exp, fold: Fold, part: str) -> None:
    aligned = Aligned(exp, fold, part)
    networks = [store.load(networks_path(exp, fold, half), Articulation) for half in (0, 1)]
    heard_by = halves(exp, aligned.keys) if part == "train" else {}

    def features(key: str) -> tuple[str, np.ndarray]:
        speech, stranger = aligned.speech(key), networks[1 if heard_by.get(key) == 0 else 0]
        return key, stranger.features(speech.normalised, speech.spans)

    write_table(features_path(exp, ARTICULATION, fold, part), map(features, aligned.keys))
