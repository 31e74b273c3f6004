"""Stage 8: the total-variability matrix T, and the i-vectors."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from dbnivec.emotion.statistics import gaussians_path, stats_path, unpack
from dbnivec.emotion.systems import Exp, folds_for, ivector_systems
from dbnivec.jobs.task import Task, archive
from dbnivec.kaldi.tables import MatrixTable, read_matrices
from dbnivec.models.ivector.extractor import train_extractor
from dbnivec.pipeline.archives import with_history, write_history, write_table
from dbnivec.pipeline.blocks import Spool, gathered
from dbnivec.pipeline.experiment import Fold
from dbnivec.pipeline.kaldi_models import read_extractor, read_ubm, write_extractor

UTTERANCES_AT_A_TIME = 512


def extractor_path(exp: Exp, system: str, fold: Fold) -> Path:
    return exp.folder(system, fold) / "final.ie"


def ivectors_path(exp: Exp, system: str, fold: Fold, part: str) -> Path:
    return exp.folder(system, fold) / f"ivectors_{part}.scp"


def train_extractors(exp: Exp) -> Iterator[Task]:
    for system in ivector_systems(exp):
        for fold in folds_for(exp, [system]):
            yield Task(
                f"{system}/{fold.id}/extractor",
                partial(_train, exp, system, fold),
                inputs=[stats_path(exp, system, fold, "train"), gaussians_path(exp, system, fold)],
                outputs=with_history(extractor_path(exp, system, fold)),
                settings={"ivector": exp.settings.ivector, "seed": fold.seed, "device": exp.device},
            )


def _train(exp: Exp, system: str, fold: Fold) -> None:
    stats = MatrixTable(stats_path(exp, system, fold, "train"))
    blocks = Spool(gathered(stats, lambda key: [stats[key][None]]), unpack)
    gaussians = read_ubm(gaussians_path(exp, system, fold))
    extractor, history = train_extractor(
        gaussians, blocks, exp.settings.ivector, fold.seed, exp.device
    )
    write_extractor(extractor_path(exp, system, fold), extractor)
    write_history(extractor_path(exp, system, fold), history)


def extract_ivectors(exp: Exp) -> Iterator[Task]:
    for system in ivector_systems(exp):
        for fold, part in exp.parts(folds_for(exp, [system])):
            inputs = extractor_path(exp, system, fold), stats_path(exp, system, fold, part)
            output = ivectors_path(exp, system, fold, part)
            run = partial(write_table, output, _ivectors(*inputs))
            yield Task(f"{system}/{fold.id}/ivectors_{part}", run, inputs, archive(output), {})


def _ivectors(extractor_file: Path, stats: Path) -> Iterator[tuple[str, np.ndarray]]:
    extractor, entries = read_extractor(extractor_file), read_matrices(stats)
    while batch := dict(islice(entries, UTTERANCES_AT_A_TIME)):
        ivectors = extractor.extract(*unpack(np.stack(list(batch.values()))))
        yield from zip(batch, ivectors, strict=True)
