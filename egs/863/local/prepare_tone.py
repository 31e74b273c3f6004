"""The 863 corpus: speakers such as M50 each read a set of prompts, A1 to C1560 or D1 to D625."""

import argparse
import re
from pathlib import Path

from dbnivec.audio import find_audio
from dbnivec.errors import InputError
from dbnivec.files import read_text
from dbnivec.pipeline.corpus import Corpus, existing_path, named_utterance
from dbnivec.pipeline.experiment import Experiment

# The speaker is the last M50 or F07 in the path that starts a word, as that of cdrom1 does not.
PATTERN = r".*(?<![a-z])(?P<speaker>[MF]\d+)(?:.*/)?[\W_]*(?P<prompt>[A-D]\d+)\.\w+$"
PAPER = 43_573, 4_800  # sentences in training and test


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("your copy of 863").add_argument
    add(
        "--prompts", type=existing_path, metavar="PATH", help="lines `A1 text`, or a folder of them"
    )
    add(
        "--pattern",
        type=_pattern,
        default=PATTERN,
        metavar="REGEX",
        help="finds speaker and prompt in an audio file's path (default: %(default)s)",
    )
    add("--train-speakers", type=existing_path, metavar="FILE", help="(default: all the others)")
    add("--test-speakers", type=existing_path, metavar="FILE", help="(default: speaker folds)")
    add(
        "--headerless",
        choices=["true", "false"],
        default="false",
        help="files are 16 kHz 16-bit PCM though not named .pcm or .raw (default: %(default)s)",
    )


def _pattern(text: str) -> str:
    try:
        if {"speaker", "prompt"} <= re.compile(text).groupindex.keys():
            return text
    except re.error as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    raise argparse.ArgumentTypeError("needs the groups (?P<speaker>...) and (?P<prompt>...)")


def get_corpus(exp: Experiment) -> Path:
    raise InputError(
        "the 863 corpus is licensed: give your copy as --corpus. To try the system now, run "
        "egs/commonvoice_zh/run.sh or egs/thchs30/run.sh, whose corpora are free."
    )


def list_corpus(folder: Path, exp: Experiment) -> Corpus:
    prompts, utterances, skipped = _prompts(exp), [], {}
    recordings, strays = _recordings(folder, exp)
    for speaker, prompt, path in recordings:
        if prompt in prompts:
            utterances.append(named_utterance(path, speaker, text=prompts[prompt]))
        else:
            skipped[named_utterance(path, speaker).id] = f"--prompts has no {prompt}"
    if not utterances:
        raise InputError(
            f"{folder}: {len(skipped)} audio file(s) match --pattern, and none has a prompt; "
            "check --pattern and --prompts"
        )
    everyone = {each.speaker for each in utterances}
    tested = _speakers(exp, "test_speakers", everyone)
    trained = _speakers(exp, "train_speakers", everyone) or everyone - tested
    train, test = ([u for u in utterances if u.speaker in side] for side in (trained, tested))
    note = "" if (len(train), len(test)) == PAPER else "This split is not of the paper's size."
    remarks = [f"not used: {len(strays)} file(s) unlike --pattern, such as {x}" for x in strays[:1]]
    return Corpus("863", train, test or None, skipped, note, remarks=remarks)


def _recordings(folder: Path, exp: Experiment) -> tuple[list[tuple[str, str, Path]], list[Path]]:
    """Speaker, prompt and file of each; and the audio files that --pattern does not match."""
    headerless = exp.options["headerless"] == "true"
    recordings, strays = [], []
    for path in find_audio(folder):
        if match := re.search(exp.options["pattern"], path.relative_to(folder).as_posix(), re.I):
            speaker = match["speaker"].upper()
            audio = _as_pcm(path, exp.work / "pcm" / speaker) if headerless else path
            recordings.append((speaker, _prompt_id(match["prompt"]), audio))
        else:
            strays.append(path)
    return recordings, strays


def _as_pcm(path: Path, folder: Path) -> Path:
    """A link whose name tells the audio reader to expect no header."""
    link = folder / f"{path.stem}.pcm"
    if link.resolve() != path.resolve():
        folder.mkdir(parents=True, exist_ok=True)
        if link.is_symlink():
            link.unlink()
        link.symlink_to(path)
    return link


def _prompt_id(text: str) -> str:
    """A001 and a1 are A1."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", text.upper())


def _prompts(exp: Experiment) -> dict[str, str]:
    """A prompt may have two lines, one of characters and one of pinyin."""
    if not (path := exp.path_option("prompts")):
        raise InputError("say where the prompts are, with --prompts: lines such as `A1 上海的工人`")
    files = [path] if path.is_file() else sorted(path.rglob("[!.]*.[tT][xX][tT]"))
    lines: dict[str, dict[str, None]] = {}
    for file in files:
        text = read_text(file, exp.options["encoding"])
        for key, line in re.findall(r"^[ \t]*([A-Za-z]*\d+)[ \t:.：、]*(\S.*)", text, re.M):
            lines.setdefault(_prompt_id(key), {})[line.strip()] = None
    return {key: " ".join(each) for key, each in lines.items()}


def _speakers(exp: Experiment, option: str, everyone: set[str]) -> set[str]:
    path = exp.path_option(option)
    listed = set(re.findall(r"[^\s,;]+", read_text(path).upper())) if path else set()
    if absent := sorted(listed - everyone):
        raise InputError(f"{path}: {', '.join(absent[:5])}: no such speaker in the corpus; remove")
    return listed
