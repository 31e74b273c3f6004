#!/usr/bin/env bash
# DBN-SVM tone recognition on AISHELL-1 (openslr.org/33) or AISHELL-3 (openslr.org/93).

# The stages, which run with this folder's local/ and conf/:
. "$(dirname -- "$0")/../863/run.sh"
