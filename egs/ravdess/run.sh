#!/usr/bin/env bash
# DBN-ivector emotion recognition on RAVDESS's speech: English, 24 speakers, 8 emotions.
# --corpus is the folder that holds Actor_01/ and the others.

# The stages, which run with this folder's local/ and conf/:
. "$(dirname -- "$0")/../iemocap/run.sh"
