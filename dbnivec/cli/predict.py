"""Label recordings with emotions, or their syllables with tones.

AUDIO is a file, a folder, a wav.scp or a Kaldi data dir; a `segments` or `text` file beside a
wav.scp is used. A bad file is reported, the others are still labelled, and the exit status is 1.
"""

import re
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import Any

import dbnivec
from dbnivec.audio import FULL_SCALE, find_audio
from dbnivec.cli.answers import FORMATS, Answer, show
from dbnivec.cli.options import Parser, positive
from dbnivec.cli.streaming import in_order
from dbnivec.errors import InputError
from dbnivec.jobs.processes import cores
from dbnivec.kaldi.datadir import Utterance, read_data_dir, read_waves, wav_entry
from dbnivec.kaldi.lists import read_list


def arguments(parser: Parser) -> None:
    add = parser.add_argument
    add("--model", required=True, metavar="BUNDLE", help="an exported folder, emotion or tone")
    add("--format", choices=FORMATS, default="table", help="(default table)")
    add("--text", help="tones: what is said, as characters or pinyin, with or without tones")
    add("--textgrid", type=Path, metavar="DIR", help="tones: write a TextGrid for each file here")
    add("--plot", type=Path, metavar="DIR", help="tones: draw each file's pitch contour here")
    add("--num-threads", type=positive, default=cores(), metavar="N", help="(default: all cores)")
    parser.add_channel()
    parser.add_encoding()
    add("audio", nargs="+", metavar="AUDIO")


def run(args: Namespace) -> None:
    model = dbnivec.load(args.model)
    if model.task != "tone" and (args.text or args.textgrid or args.plot):
        raise InputError(f"--text, --textgrid and --plot are for tones, but {args.model} is not")
    faults = show(_answers(model, args), args.format, model)
    if faults:
        sys.exit(1)


def _answers(model: Any, args: Namespace) -> Iterator[Answer]:
    """In argument order. The segments of a recording go together, so that it is decoded once."""
    items = [item for name in args.audio for item in _listed(name, args.encoding)]
    stems = _stems([item.id for item in items if isinstance(item, Utterance)])

    def label(group: list[Any]) -> list[Answer]:
        if not isinstance(group[0], Utterance):
            return group
        answers, faults = {}, list[str]()
        for each, samples in read_waves(group, model.sample_rate, args.channel, faults):
            try:
                answers[each.id] = _label(model, args, each, samples / FULL_SCALE, stems[each.id])
            except (InputError, OSError) as error:
                answers[each.id] = {"error": f"{each.id}: {error}"}
        return [{"file": u.id} | (answers.get(u.id) or _fault(u.id, faults)) for u in group]

    groups = [list(group) for _, group in groupby(items, lambda item: getattr(item, "wav", None))]
    for answers in in_order(label, groups, args.num_threads):
        yield from answers


def _label(model: Any, args: Namespace, utterance: Utterance, samples: Any, stem: str) -> Answer:
    if model.task == "emotion":
        return model.predict(samples, sample_rate=model.sample_rate)
    from dbnivec.tone import display

    answer = model.predict(samples, args.text or utterance.text, sample_rate=model.sample_rate)
    if args.textgrid:
        seconds = len(samples) / model.sample_rate
        display.write_textgrid(args.textgrid / f"{stem}.TextGrid", answer, seconds)
    if args.plot:
        display.write_picture(args.plot / f"{stem}.png", answer, samples * FULL_SCALE, model)
    return answer


def _fault(key: str, faults: list[str]) -> Answer:
    """The segment's own fault, or else that of its recording."""
    fault = next((each for each in faults if f"{key}: " in each), faults[0])
    return {"error": re.sub(rf"^{re.escape(key)}: (?=.*{re.escape(Path(key).name)}: )", "", fault)}


def _listed(name: str, encoding: str | None) -> list[Utterance] | list[Answer]:
    """The utterances that an argument stands for, or the answer that says why there are none."""
    path = Path(name) / "wav.scp" if (Path(name) / "wav.scp").is_file() else Path(name)
    try:
        if path.suffix == ".scp":
            return _from_scp(path, encoding)
        files = list(map(str, find_audio(path))) if path.is_dir() else [name]
        if not files:
            raise InputError(f"{name}: holds no audio files; check the path")
        return [Utterance(file, "", wav=wav_entry(Path(file))) for file in files]
    except InputError as error:
        return [{"file": name, "error": str(error)}]


def _from_scp(path: Path, encoding: str | None) -> list[Utterance]:
    if path.name == "wav.scp" and path.with_name("segments").exists():
        return read_data_dir(path.parent, encoding)
    texts = read_list(path.with_name("text"), encoding) if path.with_name("text").is_file() else {}
    entries = read_list(path, encoding)
    return [Utterance(key, "", wav=entry, text=texts.get(key)) for key, entry in entries.items()]


def _stems(keys: list[str]) -> dict[str, str]:
    """A name for each input's TextGrid and picture that no other input has."""
    stems, seen = {}, Counter[str]()
    for key in dict.fromkeys(keys):
        stem = Path(key).stem if Path(key).is_file() else key.replace("/", "_")
        seen[stem] += 1
        stems[key] = stem if seen[stem] == 1 else f"{stem}.{seen[stem]}"
    return stems
