#!/usr/bin/env bash
# Xia and Liu's experiment: DBN-ivector emotion recognition on IEMOCAP, 10 speakers, 4 emotions.
# --corpus is the folder that holds Session1/ to Session5/.
set -euo pipefail
recipe=$(dirname -- "$0")
. "$recipe/path.sh"
. "$recipe/cmd.sh"
exec run_recipe.py "$recipe" emotion "$@"
