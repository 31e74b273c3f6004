"""What is known of the utterances that are tested, for items.tsv."""

from collections.abc import Sequence
from pathlib import Path

from dbnivec.errors import InputError
from dbnivec.files import read_json
from dbnivec.kaldi.lists import read_list
from dbnivec.pipeline.data import column
from dbnivec.pipeline.step import reads

UTT2FOLD = reads("each utterance's fold (default: `test`)")
CORPUS = reads("stage 1's corpus.json, for the corpus's further columns")


def utterance_columns(
    keys: Sequence[str], data: Path, utt2fold: Path | None, corpus: Path | None
) -> dict[str, list[str]]:
    """The fold, the speaker, the recording with any times in it, and the further columns."""
    if not keys:
        raise InputError(f"{data}: nothing is left to score; see skipped.tsv")
    waves, segments = (
        read_list(data / name) if (data / name).exists() else {} for name in ("wav.scp", "segments")
    )
    places = [segments[key].split() if key in segments else [key, "", ""] for key in keys]
    columns = {
        "fold": column(utt2fold, keys) if utt2fold else ["test"] * len(keys),
        "speaker": column(data / "utt2spk", keys),
        "audio": [waves.get(place[0], "") for place in places],
        "start": [place[1] for place in places],
        "end": [place[2] * (place[2] != "-1") for place in places],
    }
    further = read_json(corpus).get("columns", {}) if corpus else {}
    return columns | {
        name: [values.get(key, "") for key in keys]
        for name, values in further.items()
        if name not in (*columns, "id", "reference")
    }
