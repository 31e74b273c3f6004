"""Train a linear classifier that holds up on other corpora, readers and recording conditions."""

from pathlib import Path

import numpy as np

from dbnivec.emotion.classifier import Classifier
from dbnivec.emotion.everyday import Examples, HeadSettings, train_head
from dbnivec.pipeline.archives import read_vector_table
from dbnivec.pipeline.data import read_labelled_vectors, reads_labels
from dbnivec.pipeline.step import option, reads, step, writes
from dbnivec.storage import store


@step()
def main(
    data: Path = reads_labels(),
    vectors: Path = reads("an scp of embeddings"),
    copies: Path = reads("an scp of those of degraded copies, under the same ids"),
    svm: Path = writes("final.svm"),
    neutral_share: float = option(0.8, "of plain reading in other languages, to call neutral"),
) -> None:
    rows, (keys, labels, classes, speakers) = read_labelled_vectors(data, vectors)
    copied, degraded = read_vector_table(copies)
    _, sources, own = np.intersect1d(keys, copied, return_indices=True)
    corpora = np.array([speaker.partition("-")[0] for speaker in speakers])
    changes = degraded[own] - rows[sources]
    examples = Examples(rows, labels, np.array(speakers), corpora, changes, sources)
    head = train_head(examples, classes, HeadSettings(neutral_share=neutral_share))
    store.save(svm, Classifier(None, head, classes))
