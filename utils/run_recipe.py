#!/usr/bin/env python3
"""Runs a paper's stages for a recipe: run_recipe.py RECIPE_DIR PAPER[,PAPER] [options]."""

import sys
from pathlib import Path

from dbnivec.cli.recipe import main

recipe, papers, *options = sys.argv[1:]
main(Path(__file__).resolve().parents[1], Path(recipe).resolve(), papers.split(","), options)
