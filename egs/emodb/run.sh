#!/usr/bin/env bash
# DBN-ivector emotion recognition on EmoDB: German, 10 speakers, 7 emotions.
# Without --corpus it downloads the corpus.

# The stages, which run with this folder's local/ and conf/:
. "$(dirname -- "$0")/../iemocap/run.sh"
