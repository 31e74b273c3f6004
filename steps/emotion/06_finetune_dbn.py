#!/usr/bin/env python3
"""Fine-tuning with both heads."""

from dbnivec.emotion.network import finetune_networks
from dbnivec.pipeline.step import run_step

run_step(__doc__, finetune_networks)
