#!/usr/bin/env bash
# DBN-SVM tone recognition on the 863 corpus, which is licensed: the paper's own experiment.
# Copies differ in layout, so say with --prompts and --pattern how yours is arranged.
set -euo pipefail
recipe=$(dirname -- "$0")
. "$recipe/path.sh"
. "$recipe/cmd.sh"
exec run_recipe.py "$recipe" tone "$@"
