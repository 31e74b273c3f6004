#!/usr/bin/env python3
"""The UBM and one GMM per emotion."""

from dbnivec.emotion.gmms import train_gmms
from dbnivec.pipeline.step import run_step

run_step(__doc__, train_gmms)
