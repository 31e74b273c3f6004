"""The `dbnivec` command.

Each subcommand is a module here with `arguments(parser)` and `run(args)`. Only the one that is
called gets imported, since start-up time counts in a shell pipeline.
"""

import atexit
import gc
import os
import signal
import sys
from importlib import import_module

from dbnivec.errors import InputError, reported
from dbnivec.version import __version__

COMMANDS = {
    "predict": "label recordings with emotions, or their syllables with tones",
    "compare": "test the differences between runs or prediction files, as a table for a paper",
    "evaluate": "score a bundle on a labelled set, without training",
    "embed": "write a bundle's i-vectors or embeddings as a Kaldi archive",
    "adapt": "make a new bundle from an old one and a few labelled clips",
    "new": "make a recipe folder that runs without a checkout",
    "settings": "list every setting of a paper's recipes, with its default",
    "compute-mfcc": "MFCCs, as Kaldi's compute-mfcc-feats and add-deltas",
    "compute-pitch": "voicing score and F0 in Hz, one row per MFCC frame",
    "train-ubm": "train a diagonal UBM, final.dubm",
    "compute-posteriors": "frame posteriors from a UBM or a DBN",
    "train-extractor": "train an i-vector extractor, final.ie",
    "extract-ivectors": "one i-vector per utterance",
    "copy-wav": "turn any audio into a WAV archive that Kaldi's binaries read",
    "validate-data-dir": "check the lists, audio and features of a data dir",
    "fix-data-dir": "back a data dir up, then sort it and drop what is at fault",
    "subset-data-dir": "copy some utterances of a data dir",
    "combine-data": "join data dirs",
    "split-data": "split a data dir for parallel jobs",
}


def main(argv: list[str] | None = None) -> None:
    name, *words = (sys.argv[1:] if argv is None else argv) or ["--help"]
    if name in ("-h", "--help", "help"):
        print(_usage())
    elif name == "--version":
        print(f"dbnivec {__version__}")
    else:
        if argv is None:
            _prepare_process()
        with reported(f"dbnivec {name}" if name in COMMANDS else "dbnivec"):
            _run(name, words)


def _prepare_process() -> None:
    # Before numpy loads: its threads only get in the way of ours on matrices this small.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that partial files are removed
    # Importing numba makes 200,000 objects. Sweeping them, then and at exit, is slow.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


def _run(name: str, words: list[str]) -> None:
    from dbnivec.cli.options import Parser

    if name not in COMMANDS:
        raise InputError(f"there is no command {name!r}; use one of {', '.join(COMMANDS)}")
    command = import_module(f"dbnivec.cli.{name.replace('-', '_')}")
    parser = Parser(f"dbnivec {name}", command.__doc__)
    command.arguments(parser)
    try:
        command.run(parser.parse(words))
    except MemoryError:
        raise InputError("out of memory; use a smaller model or shorter utterances") from None


def _usage() -> str:
    rows = "".join(f"  {name:<20}{summary}\n" for name, summary in COMMANDS.items())
    return f"usage: dbnivec COMMAND [options] ...\n\n{rows}\nEach command has its own --help."
