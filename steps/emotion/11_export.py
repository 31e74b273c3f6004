#!/usr/bin/env python3
"""The model bundle, if --export asks for one."""

from dbnivec.emotion.recogniser import export
from dbnivec.pipeline.step import run_step

run_step(__doc__, export)
