#!/usr/bin/env bash
# DBN-SVM tone recognition on THCHS-30 (openslr.org/18), with the corpus's own pinyin.

# The stages, which run with this folder's local/ and conf/:
. "$(dirname -- "$0")/../863/run.sh"
