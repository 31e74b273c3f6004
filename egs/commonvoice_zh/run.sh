#!/usr/bin/env bash
# DBN-SVM tone recognition on Common Voice's Mandarin (zh-CN), from commonvoice.mozilla.org.
# It trains on the speakers of train.tsv and dev.tsv, and scores those of test.tsv.
set -euo pipefail
recipe=$(dirname -- "$0")
. "$recipe/path.sh"
. "$recipe/cmd.sh"
exec run_recipe.py "$recipe" tone "$@"
