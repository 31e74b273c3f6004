#!/usr/bin/env bash
# DBN-SVM tone recognition on your own recordings. --corpus is a CSV file with the
# columns path, speaker and text, and optionally start, end and split; or a Kaldi data dir.
set -euo pipefail
recipe=$(dirname -- "$0")
. "$recipe/path.sh"
. "$recipe/cmd.sh"
exec run_recipe.py "$recipe" tone "$@"
