#!/usr/bin/env bash
# DBN-SVM tone recognition on AISHELL-1 (openslr.org/33) or AISHELL-3 (openslr.org/93).
set -euo pipefail
recipe=$(dirname -- "$0")
. "$recipe/path.sh"
. "$recipe/cmd.sh"
exec run_recipe.py "$recipe" tone "$@"
