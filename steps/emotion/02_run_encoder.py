#!/usr/bin/env python3
"""For `pretrained`: mean activities in a pre-trained speech encoder."""

from dbnivec.emotion.pretrained import encode, list_embeddings
from dbnivec.pipeline.step import run_step

run_step(__doc__, encode, list_embeddings)
