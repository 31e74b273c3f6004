#!/usr/bin/env bash
# DBN-ivector emotion recognition on EmoDB: German, 10 speakers, 7 emotions.
# Without --corpus it downloads the corpus.
set -euo pipefail
recipe=$(dirname -- "$0")
. "$recipe/path.sh"
. "$recipe/cmd.sh"
exec run_recipe.py "$recipe" emotion "$@"
