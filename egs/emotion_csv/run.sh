#!/usr/bin/env bash
# DBN-ivector emotion recognition on your own recordings. --corpus is a CSV file with the
# columns path, speaker and label, and optionally start, end and split; or a Kaldi data dir.
set -euo pipefail
recipe=$(dirname -- "$0")
. "$recipe/path.sh"
. "$recipe/cmd.sh"
exec run_recipe.py "$recipe" emotion "$@"
