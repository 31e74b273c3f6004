"""`python -m dbnivec` is the `dbnivec` command."""

from dbnivec.cli import main

main()
