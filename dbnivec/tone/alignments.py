"""Stage 4: an aligner for each fold, and every syllable's place in time."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dbnivec.files import format_tsv, write_text
from dbnivec.jobs.task import Task, archive
from dbnivec.kaldi.lists import read_list, write_list
from dbnivec.kaldi.objects import read_int_vector
from dbnivec.kaldi.tables import MatrixTable, TableWriter
from dbnivec.pipeline import store
from dbnivec.pipeline.archives import with_history, write_history
from dbnivec.pipeline.experiment import ALWAYS_TRAIN, Fold
from dbnivec.tone.aligner import UNITS, Aligner, normalised, train_aligner
from dbnivec.tone.annotations import Interval, ctm_lines, write_textgrid
from dbnivec.tone.features import MFCC, PITCH, frame_seconds
from dbnivec.tone.labels import labels_path, speakers_digest, stretches_path, transcripts
from dbnivec.tone.systems import SYSTEMS, Exp, folds_for


class Speech(NamedTuple):
    """All that a tone system may hear of an utterance. It is told nothing of the text."""

    mfccs: np.ndarray
    pitch: np.ndarray
    spans: np.ndarray  # syllables x (first frame, frame after last)
    usual_cepstrum: np.ndarray

    @property
    def normalised(self) -> np.ndarray:
        return normalised(self.mfccs, self.usual_cepstrum)


class Aligned:
    """Reads the `train` or `test` part of a fold, once it is aligned."""

    def __init__(self, exp: Exp, fold: Fold, part: str) -> None:
        *tables, units, flagged, aligner = self.files(exp, fold, part)
        self._mfccs, self._pitch, self.spans = map(MatrixTable, tables)
        self._usual_cepstrum = store.load(aligner, Aligner).usual_cepstrum
        self.units = MatrixTable(units, decode=read_int_vector)
        self.flagged = read_list(flagged)
        # What aligns badly is not trained on, but it is scored.
        self.keys = [key for key in self.spans if part == "test" or key not in self.flagged]

    @staticmethod
    def files(exp: Exp, fold: Fold, part: str) -> list[Path]:
        features = [exp.table(stream, fold, part) for stream in (MFCC, PITCH)]
        return [*features, *_outputs(exp, fold, part), aligner_path(exp, fold)]

    def speech(self, key: str) -> Speech:
        spans = self.spans[key].astype(int)
        return Speech(self._mfccs[key], self._pitch[key], spans, self._usual_cepstrum)


def aligner_path(exp: Exp, fold: Fold) -> Path:
    return exp.folder("align", fold) / "final.hmm"


def _outputs(exp: Exp, fold: Fold, part: str) -> list[Path]:
    names = f"spans_{part}.scp", f"ali_{part}.scp", f"flagged_{part}"
    return [exp.folder("align", fold) / name for name in names]


def sample(
    exp: Exp, keys: Iterable[str], read: Callable[[str], np.ndarray], max_frames: int
) -> dict[str, np.ndarray]:
    """Utterances from each speaker in turn, until they hold `max_frames`."""
    seen, turn = Counter[str](), {}
    for key in keys:
        seen[speaker := exp.utterances[key].speaker] += 1
        turn[key] = seen[speaker]
    taken = {}
    for key in sorted(turn, key=turn.__getitem__):
        taken[key] = read(key)
        if (max_frames := max_frames - len(taken[key])) <= 0:
            break
    return taken


def train_aligners(exp: Exp) -> Iterator[Task]:
    for fold in folds_for(exp, SYSTEMS):
        yield Task(
            f"align/{fold.id}/aligner",
            partial(_train, exp, fold),
            inputs=[exp.table(MFCC, fold, "train"), labels_path(exp, fold, "train")],
            outputs=with_history(aligner_path(exp, fold)),
            settings={
                "aligner": exp.settings.aligner,
                "seed": fold.seed,
                **speakers_digest(exp, fold),
            },
        )


def _train(exp: Exp, fold: Fold) -> None:
    texts, settings = transcripts(exp, fold, "train"), exp.settings.aligner
    mfccs = sample(
        exp, texts, MatrixTable(exp.table(MFCC, fold, "train")).__getitem__, settings.max_frames
    )
    aligner, history = train_aligner(
        list(mfccs.values()), [texts[key] for key in mfccs], settings.hmm, fold.seed
    )
    store.save(aligner_path(exp, fold), aligner)
    write_history(aligner_path(exp, fold), history)


def align(exp: Exp) -> Iterator[Task]:
    for fold, part in exp.parts(folds_for(exp, SYSTEMS)):
        spans, units, flagged = _outputs(exp, fold, part)
        yield Task(
            f"align/{fold.id}/{part}",
            partial(_align, exp, fold, part),
            inputs=[
                *(aligner_path(exp, fold), exp.table(MFCC, fold, part)),
                *(labels_path(exp, fold, part), stretches_path(exp)),
            ],
            outputs=[*archive(spans), *archive(units), flagged],
            settings={},
        )


def _align(exp: Exp, fold: Fold, part: str) -> None:
    aligner = store.load(aligner_path(exp, fold), Aligner)
    mfccs, given = MatrixTable(exp.table(MFCC, fold, part)), MatrixTable(stretches_path(exp))
    spans_scp, units_scp, flagged_path = _outputs(exp, fold, part)
    flagged = {}
    with TableWriter(archive(spans_scp)[1]) as spans, TableWriter(archive(units_scp)[1]) as units:
        for key, text in transcripts(exp, fold, part).items():
            found = aligner.align(mfccs[key], text, given.get(key))
            spans.write(key, found.spans.astype(np.float32))
            units.write(key, found.units.astype(np.int32))
            if key not in given and found.fit < aligner.least_fit:
                flagged[key] = f"{found.fit:.2f}"
    write_list(flagged_path, flagged)


def annotate(exp: Exp) -> Iterator[Task]:
    """For people and other programs. An utterance comes from the fold that tests it, if any."""
    parts = [(fold, "test") for fold in exp.folds if fold.seed == exp.folds[0].seed]
    parts += [(exp.folds[0], "train")] * (ALWAYS_TRAIN in exp.utt2fold.values())
    keys = [key for each in parts for key in read_list(labels_path(exp, *each))]
    yield Task(
        "align/annotations",
        partial(_annotate, exp, parts),
        inputs=[
            path for each in parts for path in (labels_path(exp, *each), *_outputs(exp, *each))
        ],
        outputs=[
            *(exp.dir / "align" / name for name in ("syllables.ctm", "units.txt", "flagged.tsv")),
            *(_textgrid_path(exp, key) for key in keys if exp.settings.textgrids),
        ],
        settings={"textgrids": exp.settings.textgrids, "mfcc": exp.settings.mfcc},
        inline=True,
    )


def _textgrid_path(exp: Exp, key: str) -> Path:
    name = key.replace("%", "%25").replace("/", "%2F")
    return exp.dir / "align" / "textgrids" / f"{name}.TextGrid"


def timed(spans: np.ndarray, labels: Iterable[object], shift: float) -> list[Interval]:
    times = (spans.astype(float) * shift).round(4).tolist()
    return [Interval(a, b, str(label)) for (a, b), label in zip(times, labels, strict=True)]


def _annotate(exp: Exp, parts: Sequence[tuple[Fold, str]]) -> None:
    shift, ctm, flagged = frame_seconds(exp.settings.mfcc), {}, dict[str, str]()
    for fold, part in parts:
        aligned = Aligned(exp, fold, part)
        flagged |= aligned.flagged
        for key, text in transcripts(exp, fold, part).items():
            spans = aligned.spans[key]
            tiers = {"syllables": timed(spans, text, shift)}
            ctm[key] = ctm_lines(key, tiers["syllables"])
            if exp.settings.textgrids:
                tiers["phones"] = _phones(units := aligned.units[key], spans, shift)
                write_textgrid(_textgrid_path(exp, key), tiers, round(len(units) * shift, 4))
    folder = exp.dir / "align"
    write_text(folder / "syllables.ctm", "".join(ctm[key] for key in sorted(ctm)))
    write_text(folder / "units.txt", "".join(f"{unit} {k}\n" for k, unit in enumerate(UNITS)))
    write_text(folder / "flagged.tsv", format_tsv([("id", "fit"), *sorted(flagged.items())]))
    if flagged:
        print(f"  {len(flagged)} of {len(ctm)} align badly; see {folder / 'flagged.tsv'}")


def _phones(units: np.ndarray, spans: np.ndarray, shift: float) -> list[Interval]:
    edges = np.union1d(np.flatnonzero(np.diff(units)) + 1, spans.astype(int))
    runs = np.column_stack([edges[:-1], edges[1:]])[units[edges[:-1]] > 0]
    return timed(runs, [UNITS[unit] for unit in units[runs[:, 0]]], shift)
