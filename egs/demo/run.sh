#!/usr/bin/env bash
# Both papers on a little synthetic speech, in emotion/ and tone/ under the work folder.
# It shows that everything runs; its scores say nothing about real speech.
set -euo pipefail
recipe=$(dirname -- "$0")
. "$recipe/path.sh"
. "$recipe/cmd.sh"
exec run_recipe.py "$recipe" emotion,tone "$@"
