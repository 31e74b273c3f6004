#!/usr/bin/env python3
"""For `best`: spectrum, voicing and pitch, and their functionals."""

from dbnivec.emotion.best import describe_voices, list_voices
from dbnivec.pipeline.step import run_step

run_step(__doc__, describe_voices, list_voices)
