#!/usr/bin/env python3
"""Frame labels: UBM posteriors and predicted emotions."""

from dbnivec.emotion.frame_labels import predict_emotions, score_frames
from dbnivec.pipeline.step import run_step

run_step(__doc__, score_frames, predict_emotions)
