#!/usr/bin/env bash
# DBN-ivector emotion recognition on CREMA-D: English, 91 speakers, 6 emotions.
# --corpus is the folder that holds AudioWAV/.

# The stages, which run with this folder's local/ and conf/:
. "$(dirname -- "$0")/../iemocap/run.sh"
