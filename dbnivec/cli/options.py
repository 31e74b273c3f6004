"""argparse with Kaldi's spellings: `--flag` or `--flag=false`, `--a_b` for `--a-b`, `--config`."""

import argparse
import os
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from dbnivec.errors import InputError
from dbnivec.files import read_text
from dbnivec.kaldi import conf

T = TypeVar("T")

_BOOL = "_BOOL_"  # shown as [BOOL]; argparse cannot wrap a usage line with brackets in a metavar


class Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, description: str | None) -> None:
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(prog, None, description, formatter_class=formatter, allow_abbrev=False)
        self._flags: set[str] = set()
        self._takes_config = False

    def add_table_options(self) -> None:
        """What every table tool takes."""
        self._takes_config = True
        self.add_argument(
            "--config",
            type=Path,
            action="append",
            metavar="FILE",
            help="one --name=value a line; the command line overrides it",
        )
        self.add_argument(
            "--num-threads", type=_threads, default=1, metavar="N", help="cores to use (default 1)"
        )

    def add_flag(self, name: str, doc: str, default: bool = False) -> None:
        self._flags.add(name)
        doc = f"{doc} (default {str(default).lower()})"
        self.add_argument(name, type=_boolean, default=default, metavar=_BOOL, help=doc)

    def add_channel(self) -> None:
        self.add_argument(
            "--channel",
            type=lambda text: None if text == "-1" else natural(text),  # -1 is Kaldi's default
            metavar="N",
            help="0 is left, 1 is right (default: the loudest)",
        )

    def add_seed(self) -> None:
        self.add_argument("--seed", "--srand", type=natural, default=0, help="(default 0)")

    def add_encoding(self) -> None:
        self.add_argument(
            "--encoding", help="of lists and transcripts, such as gbk (default: detected)"
        )

    def add_settings(self, defaults: Any, **renamed: str) -> None:
        """An option for each field of a settings dataclass; `settings()` collects them."""
        for each in fields(defaults):
            default = getattr(defaults, each.name)
            doc = f"{each.metadata['doc']} (default {str(default).lower()})".replace("%", "%%")
            self.add_setting(renamed.get(each.name, each.name), each.name, default, doc)

    def add_setting(self, name: str, field: str, default: object, doc: str) -> None:
        option = f"--{name.replace('_', '-')}"
        if isinstance(default, bool):
            self._flags.add(option)
        kind = _BOOL if isinstance(default, bool) else type(default).__name__.upper()
        self.add_argument(option, dest=f"setting {field}", metavar=kind, help=doc)

    def parse(self, words: list[str]) -> argparse.Namespace:
        args = self._parse(words, "")
        from_files = []
        for path in (self._takes_config and args.config) or []:
            options = conf.read_options(read_text(path), path)
            from_files += [f"--{name}={value}" for name, value in options.items()]
            args = self._parse(from_files + words, f"{path}: ")
        return args

    def _parse(self, words: list[str], place: str) -> argparse.Namespace:
        end = words.index("--") if "--" in words else len(words)
        try:
            return self.parse_args([*self._respelt(words[:end]), *words[end:]])
        except InputError as error:
            raise InputError(f"{place}{error}") from None

    def _respelt(self, words: list[str]) -> Iterator[str]:
        while words:
            word = words.pop(0)
            if not word.startswith("--"):
                yield word
                continue
            name, equals, value = word.partition("=")
            name = name.replace("_", "-")
            if name not in self._option_string_actions:
                raise conf.unsupported(name[2:], [each[2:] for each in self._option_string_actions])
            if name in self._flags and not equals:  # or argparse would take any next word for it
                equals, value = "=", words.pop(0) if words[:1] in (["true"], ["false"]) else "true"
            yield name + equals + value

    def format_help(self) -> str:
        return super().format_help().replace(_BOOL, "[BOOL]")

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")


def settings(args: argparse.Namespace, defaults: T) -> T:
    """`defaults` with the options of `Parser.add_settings` applied."""
    own = {each.name for each in fields(defaults)} | set(conf.FIXED)  # type: ignore[arg-type]
    given = {name: getattr(args, f"setting {name}", None) for name in own}
    options = {name.replace("_", "-"): text for name, text in given.items() if text is not None}
    return conf.apply_options(
        defaults, options, ", ".join(map(str, args.config or ["command line"]))
    )


def natural(text: str) -> int:
    if not (text.isdecimal() and len(text) < 19):
        raise argparse.ArgumentTypeError(f"expected a whole number from 0, found {text!r}")
    return int(text)


def positive(text: str) -> int:
    if natural(text) == 0:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def _threads(text: str) -> int:
    """More threads than cores would only take memory."""
    return min(positive(text), os.cpu_count() or 1)


def _boolean(text: str) -> bool:
    value = conf.convert(text, True)
    if not isinstance(value, bool):
        raise argparse.ArgumentTypeError(f"expected true or false, found {text!r}")
    return value
