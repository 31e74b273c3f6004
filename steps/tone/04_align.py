#!/usr/bin/env python3
"""Syllable boundaries, from an HMM that knows no tones."""

from dbnivec.pipeline.step import run_step
from dbnivec.tone.alignments import align, annotate, train_aligners

run_step(__doc__, train_aligners, align, annotate)
