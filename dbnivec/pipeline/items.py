"""What is known of the utterances that are tested, for items.tsv."""

from collections.abc import Sequence
from pathlib import Path

from dbnivec.errors import InputError
from dbnivec.evaluation.items import utterance_items
from dbnivec.evaluation.predictions import Columns
from dbnivec.files import read_json
from dbnivec.kaldi.datadir import Utterance
from dbnivec.pipeline.data import column, read_utterances
from dbnivec.pipeline.step import reads

UTT2FOLD = reads("each utterance's fold (default: `test`)")
CORPUS = reads("stage 1's corpus.json, for the corpus's further columns")


def tested_utterances(
    keys: Sequence[str], data: Path, utt2fold: Path | None, corpus: Path | None
) -> Columns:
    """The fold, the speaker, the recording with any times in it, and the further columns."""
    if not keys:
        raise InputError(f"{data}: nothing is left to score; see skipped.tsv")
    speakers = column(data / "utt2spk", keys)
    listed = read_utterances(data) if (data / "wav.scp").exists() else []
    by_id = {each.id: each for each in listed}
    return utterance_items(
        [by_id.get(key, Utterance(key, own)) for key, own in zip(keys, speakers, strict=True)],
        dict(zip(keys, column(utt2fold, keys), strict=True)) if utt2fold else None,
        read_json(corpus).get("columns") if corpus else None,
    )
