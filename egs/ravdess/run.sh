#!/usr/bin/env bash
# DBN-ivector emotion recognition on RAVDESS's speech: English, 24 speakers, 8 emotions.
# --corpus is the folder that holds Actor_01/ and the others.
set -euo pipefail
recipe=$(dirname -- "$0")
. "$recipe/path.sh"
. "$recipe/cmd.sh"
exec run_recipe.py "$recipe" emotion "$@"
