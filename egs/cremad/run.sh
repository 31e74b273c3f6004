#!/usr/bin/env bash
# DBN-ivector emotion recognition on CREMA-D: English, 91 speakers, 6 emotions.
# --corpus is the folder that holds AudioWAV/.
set -euo pipefail
recipe=$(dirname -- "$0")
. "$recipe/path.sh"
. "$recipe/cmd.sh"
exec run_recipe.py "$recipe" emotion "$@"
