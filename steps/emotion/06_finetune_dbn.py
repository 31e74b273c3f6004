#!/usr/bin/env python3
"""Fine-tune the RBMs as one DBN: a sigmoid head learns posteriors and a softmax head emotions.

These are eqs. 7 to 9.
"""

from functools import partial
from pathlib import Path

from dbnivec.emotion.frame_labels import targets
from dbnivec.emotion.network import FrameNetwork, PretrainedRbms
from dbnivec.emotion.settings import Settings
from dbnivec.errors import InputError
from dbnivec.evaluation.plots import curves
from dbnivec.kaldi.objects import read_int_vector
from dbnivec.kaldi.posterior import read_posterior
from dbnivec.models.dbn.network import Examples, FinetuneSettings, finetune
from dbnivec.pipeline.archives import Table, write_sidecar
from dbnivec.pipeline.blocks import Arrays, Spool, gathered
from dbnivec.pipeline.data import reads_features
from dbnivec.pipeline.step import DEVICE, SEED, configured, option, reads, step, writes
from dbnivec.storage import store
from dbnivec.storage.kaldi_models import read_ubm


@step()
def main(
    feats: Path = reads_features(),
    rbms: Path = reads("final.rbms"),
    ubm: Path = reads("the UBM, for its number of components"),
    posteriors: Path = reads("an scp of its posteriors: matrices, or Kaldi's Posterior type"),
    emotions: Path = reads("an scp of each frame's emotion"),
    dbn: Path = writes("final.dbn"),
    top_n: int = option(0, "keep only each frame's N largest posteriors; 0 keeps all"),
    smooth: int = option(0, "average the posteriors over this many frames on each side, eq. 10"),
    settings: FinetuneSettings = configured(Settings, "finetune"),
    seed: int = SEED,
    device: str = DEVICE,
) -> None:
    start, table = store.load(rbms, PretrainedRbms), Table(feats)
    dense = partial(read_posterior, num_components=len(read_ubm(ubm).weights))
    label_tables = Table(emotions, decode=read_int_vector), Table(posteriors, decode=dense)

    def read(key: str) -> Arrays:
        frames, (classes, soft) = table[key], (each[key] for each in label_tables)
        if not len(frames) == len(classes) == len(soft):
            raise InputError(
                f"{key}: expected {len(frames)} frames of labels and of posteriors, found "
                f"{len(classes)} and {len(soft)}; run stage 4 again"
            )
        return start.standardise(frames), classes, targets(soft, top_n, smooth)

    examples = Spool(gathered(table, read), Examples)
    num_classes = 1 + max(int(block.classes.max()) for block in examples)
    network, history = finetune(start.stack, examples, num_classes, settings, seed, device)
    store.save(dbn, FrameNetwork(start.standardise, network))
    write_sidecar(dbn, plots=[curves("Fine-tuning", "epoch", "loss", {"": history["loss"]})])
