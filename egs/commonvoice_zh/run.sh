#!/usr/bin/env bash
# DBN-SVM tone recognition on Common Voice's Mandarin (zh-CN), from commonvoice.mozilla.org.
# It trains on the speakers of train.tsv and dev.tsv, and scores those of test.tsv.

# The stages, which run with this folder's local/ and conf/:
. "$(dirname -- "$0")/../863/run.sh"
