#!/usr/bin/env bash
# Kaldi's name for `dbnivec split-data`, which has the --help.
set -eo pipefail
# shellcheck source=/dev/null
command -v dbnivec >/dev/null || source "$(dirname "$(realpath "$0")")/../path.sh"
exec dbnivec split-data "$@"
