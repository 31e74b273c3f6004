#!/usr/bin/env python3
"""For `pretrained`: a linear SVM, and its scores for the test speakers."""

from dbnivec.emotion.pretrained import score_pretrained, train_pretrained
from dbnivec.pipeline.step import run_step

run_step(__doc__, train_pretrained, score_pretrained)
