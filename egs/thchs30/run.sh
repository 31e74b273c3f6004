#!/usr/bin/env bash
# DBN-SVM tone recognition on THCHS-30 (openslr.org/18), with the corpus's own pinyin.
set -euo pipefail
recipe=$(dirname -- "$0")
. "$recipe/path.sh"
. "$recipe/cmd.sh"
exec run_recipe.py "$recipe" tone "$@"
