#!/usr/bin/env python3
"""The model bundle, if --export asks for one."""

from dbnivec.pipeline.step import run_step
from dbnivec.tone.recogniser import export

run_step(__doc__, export)
