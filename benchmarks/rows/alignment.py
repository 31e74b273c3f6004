"""Forced alignment of Common Voice against Kaldi's `gmm-align-compiled`, as whole processes.

Both sides get the very same Gaussians, features, graphs and beam, and write a state for each frame.
Kaldi's graphs are compiled beforehand; ours are built from the pinyin within the time.
"""

import csv
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.harness import Agreement, Bench, Row
from dbnivec import audio
from dbnivec.errors import InputError
from dbnivec.features.mfcc import MfccSettings, mfcc
from dbnivec.kaldi.lists import read_list, write_list
from dbnivec.kaldi.tables import read_int_vectors, read_matrices
from dbnivec.models.hmm import Chain, Hmm, HmmSettings
from dbnivec.pipeline.archives import write_table
from dbnivec.storage import store
from dbnivec.tone.aligner import AlignerConstants, chain_of
from dbnivec.tone.aligner_training import train_aligner
from dbnivec.tone.text import syllables
from dbnivec.tone.text.pinyin import Syllable, inventory

UTTERANCES, TRAINING_UTTERANCES = 4200, 400
ACOUSTIC_SCALE = 0.1


def run(bench: Bench) -> Iterator[Row]:
    bench.require_kaldi()
    folder = bench.work / "alignment"
    if not (folder / "text").exists():
        _prepare(bench, folder)
    beam = store.load(folder / "final.hmm", Hmm).beam * ACOUSTIC_SCALE
    bench.shell("cd alignment; gmm-copy text.mdl final.mdl; fstcopy ark,t:fsts.txt ark:fsts.ark")
    kaldi = bench.shell(
        f"cd alignment; gmm-align-compiled --beam={beam} --retry-beam={4 * beam} "
        f"--acoustic-scale={ACOUSTIC_SCALE} --transition-scale=0 --self-loop-scale=0 "
        "final.mdl ark:fsts.ark ark:feats.ark ark:kaldi.ark"
    )
    command = f"PYTHONPATH='{Path(__file__).parents[2]}' python -m {__name__}"
    bench.shell(f"cd alignment; {command}")  # compiles the kernel, if need be
    ours = bench.shell(f"cd alignment; {command}")
    found = dict(read_int_vectors(folder / "ours.ark"))
    differing = [ids // 2 != found[key] for key, ids in read_int_vectors(folder / "kaldi.ark")]
    check = Agreement("share of frames in another state", np.concatenate(differing).mean(), 0.001)
    yield Row("forced alignment, the same model and beam", "Kaldi", kaldi, ours, 2, check)


def align(folder: Path) -> None:
    """Our side. Kaldi has no silence penalties, so they are left out."""
    hmm, texts = store.load(folder / "final.hmm", Hmm), read_list(folder / "text")

    def states(key: str, frames: np.ndarray) -> tuple[str, np.ndarray]:
        chain = chain_of(
            [inventory()[base] for base in texts[key].split()], frames, AlignerConstants()
        )
        chain = replace(chain, silence_penalties=0 * chain.silence_penalties)
        path, _ = hmm.align(frames, chain)
        return key, chain.states[path].astype(np.int32)

    write_table(
        folder / "ours.scp", (states(*each) for each in read_matrices(folder / "feats.ark"))
    )


def _prepare(bench: Bench, folder: Path) -> None:
    texts = dict(sorted(_sentences(bench.corpora / "commonvoice_zh"))[: bench.scaled(UTTERANCES)])
    mfccs = {path: mfcc(audio.load(path), MfccSettings()) for path in texts}
    some = list(texts)[:: max(1, len(texts) // TRAINING_UTTERANCES)]
    aligner, _ = train_aligner([mfccs[k] for k in some], [texts[k] for k in some], HmmSettings())
    feats = {path: aligner.normalised(each) for path, each in mfccs.items()}
    store.save(folder / "final.hmm", aligner.hmm)
    write_table(folder / "feats.scp", ((path.stem, each) for path, each in feats.items()))
    (folder / "text.mdl").write_text(_kaldi_model(aligner.hmm))
    graphs = (
        f"{k.stem} \n{_kaldi_graph(chain_of(texts[k], feats[k], aligner.constants))}\n"
        for k in texts
    )
    (folder / "fsts.txt").write_text("".join(graphs))
    write_list(folder / "text", {k.stem: " ".join(s.base for s in texts[k]) for k in texts})


def _sentences(corpus: Path) -> Iterator[tuple[Path, list[Syllable]]]:
    for name in ("train", "dev"):
        with (corpus / f"{name}.tsv").open(encoding="utf-8") as file:
            for row in csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE):
                try:
                    yield corpus / "clips" / row["path"], syllables(row["sentence"])
                except InputError:
                    continue


def _kaldi_model(hmm: Hmm) -> str:
    """Each of our states becomes a phone of one state, with transition ids 2s + 1 and 2s + 2."""

    def text(values: np.ndarray) -> str:
        return "[ " + "\n".join(" ".join(map(str, row)) for row in np.atleast_2d(values)) + " ]"

    count = len(hmm.first) - 1
    return "\n".join(
        [
            "<TransitionModel> <Topology> <TopologyEntry> <ForPhones>",
            *(str(state + 1) for state in range(count)),
            "</ForPhones> <State> 0 <PdfClass> 0 <Transition> 0 0.5 <Transition> 1 0.5 </State>",
            f"<State> 1 </State> </TopologyEntry> </Topology> <Triples> {count}",
            *(f"{state + 1} 0 {state}" for state in range(count)),
            f"</Triples> <LogProbs> {text(np.full(2 * count + 1, np.log(0.5)))} </LogProbs>",
            f"</TransitionModel> <DIMENSION> {hmm.means.shape[1]} <NUMPDFS> {count}",
            *(
                f"<DiagGMM> <WEIGHTS> {text(gmm.weights)} "
                f"<MEANS_INVVARS> {text(gmm.means / gmm.variances)} "
                f"<INV_VARS> {text(1 / gmm.variances)} </DiagGMM>\n"
                for gmm in map(hmm.state, range(count))
            ),
        ]
    )


def _kaldi_graph(chain: Chain) -> str:
    """An FST in text form, whose node p + 1 is reached by a frame at position p."""
    size, lines = len(chain.states), []
    obligatory = np.append(np.flatnonzero(~chain.optional), size)
    for node in range(size + 1):
        may_skip = node == 0 or not chain.optional[node - 1]
        beyond = obligatory[np.searchsorted(obligatory, node)] if may_skip else node
        for onto in sorted({node - 1, node, beyond} - {-1}):
            arc = f"{node} {onto + 1} {2 * chain.states[onto] + 1} 0" if onto < size else node
            lines.append(f"{arc}\n")
    return "".join(lines)


if __name__ == "__main__":
    align(Path.cwd())
