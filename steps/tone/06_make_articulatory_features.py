#!/usr/bin/env python3
"""19 articulatory features for each syllable."""

from dbnivec.pipeline.step import run_step
from dbnivec.tone.syllable_features import compute_articulation, train_networks

run_step(__doc__, train_networks, compute_articulation)
