#!/usr/bin/env python3
"""Runs a paper's stage list for a recipe anywhere: run_recipe.py DIR emotion|tone [options]."""

import os
import shlex
import sys
from pathlib import Path

from dbnivec.cli.new import STAGE_LISTS

recipe, papers, *options = sys.argv[1:]
script = "; ".join(f". {shlex.quote(str(STAGE_LISTS[paper]))}" for paper in papers.split(","))
os.execvp("bash", ["bash", "-c", script, str(Path(recipe, "run.sh")), *options])
