#!/usr/bin/env python3
"""Syllables and their tones, from the transcripts."""

from dbnivec.pipeline.step import run_step
from dbnivec.tone.labels import label_tones, list_skipped

run_step(__doc__, label_tones, list_skipped)
