#!/usr/bin/env bash
# Kaldi's name for `dbnivec fix-data-dir`, which has the --help.
set -eo pipefail
# shellcheck source=/dev/null
command -v dbnivec >/dev/null || source "$(dirname "$(realpath "$0")")/../path.sh"
exec dbnivec fix-data-dir "$@"
