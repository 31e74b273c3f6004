"""A step: a script whose `main` names, as its parameters, all that it reads and writes.

    @step()
    def main(feats: Path = reads("features"), ubm: Path = writes("the UBM")) -> None: ...

From those parameters come the script's command line and `--help`, and in a recipe its records.
A `Path` is a positional argument and a `list[Path]` several; all else is an option.
"""

import argparse
import glob
import inspect
import runpy
import sys
import traceback
import typing
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NoReturn

from dbnivec.errors import InputError, reported
from dbnivec.jobs.processes import use_one_thread
from dbnivec.pipeline.archives import sidecar
from dbnivec.pipeline.configuration import configure, flattened, lookup, spelt

Given = dict[str, Any]  # a command line by parameter: text, lists of text, or True for a flag
OPTION_TYPES = (str, int, float, bool, Path)
RESERVED = ("config", "set", "help")  # options that the command line has already


@dataclass(frozen=True)
class Reads:
    doc: str
    files: Callable[[Path], Iterable[Path]]


@dataclass(frozen=True)
class Writes:
    doc: str
    names: tuple[str, ...]

    def patterns(self, path: Path) -> list[str]:
        if self.names:
            return [f"{glob.escape(str(path))}/{name}" for name in self.names]
        archive = [path.with_suffix(".ark")] if path.suffix == ".scp" else []
        return [glob.escape(str(each)) for each in (path, *archive, sidecar(path))]


@dataclass(frozen=True)
class Option:
    doc: str
    default: Any


@dataclass(frozen=True)
class Configured:
    defaults: Any
    name: str | None


def reads(doc: str, *names: str, files: Callable[[Path], Iterable[Path]] | None = None) -> Any:
    """A file or a whole folder; or of a folder only the lists `names`, or what `files` finds."""

    def named(path: Path) -> list[Path]:
        if names:
            return [path / name for name in names]
        if path.is_dir():
            return sorted(each for each in path.rglob("[!.]*") if each.is_file())
        return [path, sidecar(path)]

    return Reads(f"{doc} ({', '.join(names)})" if names else doc, files or named)


def writes(doc: str, *names: str) -> Any:
    """A file, or in a folder the files that match the patterns `names`. An scp brings its ark."""
    return Writes(doc, names)


def option(default: Any, doc: str) -> Any:
    return Option(doc, default)


def configured(settings: type, name: str | None = None) -> Any:
    """One of a paper's settings, or a section of them: by default that of the parameter's name."""
    return Configured(settings(), name)


# A recipe passes these on to every step that has them.
SEED = option(0, "of the random numbers")
DEVICE = option("cpu", "cpu or cuda")
CHANNEL = option(None, "of stereo audio, from 0 (default: the loudest)")
ENCODING = option(None, "of the text files (default: detected)")


def step(
    *, light: bool = False, fingerprint: Callable[..., Mapping[str, str]] | None = None
) -> Callable[[Callable[..., None]], "Step"]:
    """Makes a step of the script's `main`, and runs it if the script was started as a program.

    A `light` step is not worth a job. `fingerprint` takes the same arguments as `main`, and
    names with a digest whatever else decides the outputs.
    """

    def declare(function: Callable[..., None]) -> Step:
        declared = Step(function, light, fingerprint)
        if function.__module__ == "__main__":
            with reported(declared.script.name):
                use_one_thread()
                # Loaded anew, since what the script defines below `main` does not exist yet.
                load_step(str(declared.script)).run(sys.argv[1:])
            sys.exit()
        return declared

    return declare


@cache
def load_step(script: str) -> "Step":
    sys.path.append(str(Path(script).parent))  # so that it finds its own modules
    found = load_script(script).get("main")
    if not isinstance(found, Step):
        raise InputError(f"{script}: is not a step; put @step() above a function `main`")
    return found


def load_script(script: str) -> dict[str, Any]:
    """The names that it defines. A mistake in it is refused with its line."""
    try:
        return runpy.run_path(script)
    except (InputError, OSError):
        raise
    except SyntaxError as error:
        raise InputError(f"{error.filename}:{error.lineno}: {error.msg}; correct it") from None
    except Exception as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == script
        ]
        raise InputError(
            f"{script}:{lines[-1] if lines else 1}: {type(error).__name__}: {error}; correct it"
        ) from None


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")


class Step:
    def __init__(
        self,
        function: Callable[..., None],
        light: bool,
        fingerprint: Callable[..., Mapping[str, str]] | None,
    ) -> None:
        self.function, self.light, self.fingerprint = function, light, fingerprint
        self.script = Path(function.__globals__["__file__"])
        self.doc = (function.__globals__["__doc__"] or "").strip()
        self._parameters = inspect.signature(function, eval_str=True).parameters
        self.inputs, self.outputs = self._declared(Reads), self._declared(Writes)
        self.options, self._configured = self._declared(Option), self._declared(Configured)
        self._arguments = self._declared(Reads, Writes, Option)  # all but the settings
        self._types = {name: self._type(name) for name in self._arguments}
        for name in self._parameters:
            if name not in self._configured:
                self._check_declaration(name)
        if not self.outputs:
            raise InputError(f"{self.script}: writes nothing; declare an output with writes()")

    def _check_declaration(self, name: str) -> None:
        if name not in self._arguments:
            raise InputError(f"{self.script}: declare {name} with reads(), writes() or option()")
        if name in RESERVED:
            raise InputError(f"{self.script}: {flag(name)} is every step's; rename the parameter")
        allowed = OPTION_TYPES if name in self.options else (Path,)
        if self._types[name][0] not in allowed:
            kinds = " or ".join(kind.__name__ for kind in allowed)
            raise InputError(
                f"{self.script}: annotate {name} as {kinds}, or as a list[...] of such"
            )

    def _declared(self, *kinds: type) -> dict[str, Any]:
        return {n: p.default for n, p in self._parameters.items() if isinstance(p.default, kinds)}

    def _type(self, name: str) -> tuple[Any, bool, bool]:
        """A parameter's own type, whether it is a list of those, and whether it may be None."""
        kind = self._parameters[name].annotation
        if kind is inspect.Parameter.empty and name in self.options:
            default = self.options[name].default
            kind = str if default is None else type(default)
            kind = Path if issubclass(kind, Path) else kind
        elif kind is inspect.Parameter.empty:
            kind = Path
        optional = type(None) in typing.get_args(kind)
        if optional:
            kind = next(each for each in typing.get_args(kind) if each is not type(None))
        many = typing.get_origin(kind) is list
        return typing.get_args(kind)[0] if many else kind, many, optional

    def is_positional(self, name: str) -> bool:
        return (name in self.inputs or name in self.outputs) and not self._types[name][2]

    def takes_many(self, name: str) -> bool:
        return self._types[name][1]

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The dotted names of the settings that it reads, with their defaults."""
        return self._flat(
            {key: lookup(c.defaults, self._section(key)) for key, c in self._configured.items()}
        )

    def _section(self, parameter: str) -> str:
        name = self._configured[parameter].name
        return parameter if name is None else name

    def _flat(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        parts = (flattened(arguments[key], self._section(key)) for key in self._configured)
        return {name: value for part in parts for name, value in part.items()}

    @cached_property
    def _parser(self) -> argparse.ArgumentParser:
        parser = _Parser(
            self.script.name,
            description=self.doc,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
        )
        groups = {
            Reads: parser.add_argument_group("reads"),
            Writes: parser.add_argument_group("writes"),
        }
        for name, declared in self._arguments.items():
            add = groups.get(type(declared), parser).add_argument
            kind, many, _ = self._types[name]
            doc, default = declared.doc, getattr(declared, "default", None)
            if self.is_positional(name):
                add(name, metavar=name.upper(), nargs="+" if many else None, help=_help(doc))
            elif kind is bool and not default:
                add(flag(name), action="store_true", help=_help(doc))
            else:
                add(flag(name), action="append" if many else "store", help=_help(doc, default))
        positionals = (
            f"{n.upper()}..." if self.takes_many(n) else n.upper()
            for n in self._parameters
            if self.is_positional(n)
        )
        parser.usage = f"%(prog)s [options] {' '.join(positionals)}"
        if self._configured:
            self._add_settings(parser.add_argument_group("settings").add_argument)
        return parser

    def _add_settings(self, add: Callable[..., object]) -> None:
        add("--config", action="append", metavar="FILE", help="a TOML file, or Kaldi's mfcc.conf")
        add("--set", action="append", metavar="NAME=VALUE", help="any setting, by its full name")
        if any(each.name == "" for each in self._configured.values()):
            return  # it takes them all, which are too many to list
        defaults = next(iter(self._configured.values())).defaults
        uses = Counter(name.rpartition(".")[2] for name in [*self.settings, *self._arguments])
        for name, default in self.settings.items():
            section, _, last = name.rpartition(".")
            docs = {f.name: f.metadata.get("doc", "") for f in fields(lookup(defaults, section))}
            add(
                flag(last if uses[last] == 1 else name),
                dest="set",
                action="append",
                type=lambda text, name=name: f"{name}={text}",
                metavar="X",
                help=_help(f"{name}: {docs[last]}", spelt(default)),
            )

    def parse(self, words: Sequence[str]) -> Given:
        return vars(self._parser.parse_intermixed_args(words))

    def words(self, given: Given) -> list[str]:
        """The inverse of `parse`."""
        options, positionals = [], []
        for name in [*self._parameters, "config", "set"]:
            values = given.get(name, [])
            for value in values if isinstance(values, list) else [values]:
                if self.is_positional(name):
                    positionals.append(value)
                else:
                    options.append(flag(name) if value is True else f"{flag(name)}={value}")
        return options + positionals

    def arguments(self, given: Given) -> dict[str, Any]:
        """What `main` is called with. Paths become absolute, as those in an scp should be."""
        found = {}
        for name, declared in self._arguments.items():
            if name not in given:
                found[name] = getattr(declared, "default", None)
            elif self.takes_many(name):
                found[name] = [self._converted(name, each) for each in given[name]]
            else:
                found[name] = self._converted(name, given[name])
        for name, each in self._configured.items():
            words = tuple(given.get("config", ())), tuple(given.get("set", ()))
            found[name] = lookup(_configured(each.defaults, *words), self._section(name))
        return found

    def _converted(self, name: str, text: Any) -> Any:
        kind = self._types[name][0]
        try:
            if kind is bool:
                return {True: True, "true": True, "false": False}[text]
            if kind is int and int(text) < 0 and not _is_negative(self.options[name].default):
                raise ValueError
            return Path(text).absolute() if kind is Path else kind(text)
        except (KeyError, ValueError):
            expected = {bool: "true or false", int: "a whole number from 0"}.get(kind, "a number")
            raise InputError(f"{flag(name)}: expected {expected}, found {text!r}") from None

    def paths(self, arguments: Mapping[str, Any], names: Iterable[str]) -> list[tuple[str, Path]]:
        """Each path that was given for the parameters `names`, with its parameter."""
        lists = {n: arguments[n] if self.takes_many(n) else [arguments[n]] for n in names}
        return [(name, path) for name, paths in lists.items() for path in paths or () if path]

    def recorded(self, arguments: Mapping[str, Any]) -> dict[str, str]:
        """All but its files that decides what it writes."""
        options = {flag(name): str(arguments[name]) for name in self.options}
        settings = {name: spelt(value) for name, value in self._flat(arguments).items()}
        return settings | options | dict(self.fingerprint(**arguments) if self.fingerprint else {})

    def run(self, words: Sequence[str]) -> None:
        arguments = self.arguments(self.parse(words))
        for name, path in self.paths(arguments, self.inputs):
            if not path.exists():
                raise InputError(f"{path}: does not exist; expected {self.inputs[name].doc}")
        for name, path in self.paths(arguments, self.outputs):
            is_folder = bool(self.outputs[name].names)
            if path.is_dir() and not is_folder:
                raise InputError(f"{path}: is a folder; name a file for {self.outputs[name].doc}")
            (path if is_folder else path.parent).mkdir(parents=True, exist_ok=True)
        self.function(**arguments)
        for name, path in self.paths(arguments, self.outputs):
            if path.is_dir() and not self.outputs[name].names:
                raise InputError(
                    f'{self.script}: {name} is a folder; name its files, as in writes(doc, "*")'
                )


def _help(doc: str, default: Any = None) -> str:
    text = doc if default in (None, "", ()) else f"{doc} (default {default})"
    return text.replace("%", "%%")


def _is_negative(default: Any) -> bool:
    """An integer option takes negative values only if its default is one."""
    return isinstance(default, int) and default < 0


@cache
def _configured(defaults: Any, files: tuple[str, ...], assignments: tuple[str, ...]) -> Any:
    return configure(defaults, map(Path, files), assignments)
