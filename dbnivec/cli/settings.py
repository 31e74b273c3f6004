"""List every setting of a paper's recipes with its default, as a file for conf/ or --config."""

from argparse import Namespace

from dbnivec.cli.options import Parser
from dbnivec.cli.recipe_options import PAPERS
from dbnivec.settings import to_toml


def arguments(parser: Parser) -> None:
    parser.add_argument("paper", choices=list(PAPERS))


def run(args: Namespace) -> None:
    print("# Every setting, with its default. Remove the # before one to change it.")
    print(to_toml(PAPERS[args.paper].Settings(), commented=True), end="")
