#!/usr/bin/env bash
# DBN-ivector emotion recognition on your own recordings. --corpus is a CSV file with the
# columns path, speaker and label, and optionally start, end and split; or a Kaldi data dir.

# The stages, which run with this folder's local/ and conf/:
. "$(dirname -- "$0")/../iemocap/run.sh"
