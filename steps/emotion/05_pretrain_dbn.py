#!/usr/bin/env python3
"""Pre-training of the RBMs by contrastive divergence."""

from dbnivec.emotion.network import pretrain_stacks
from dbnivec.pipeline.step import run_step

run_step(__doc__, pretrain_stacks)
