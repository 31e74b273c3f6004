#!/usr/bin/env bash
# Runs the tests on all cores. Arguments go to pytest.
set -euo pipefail
cd -- "$(dirname -- "$0")/.."
. ./path.sh
OMP_NUM_THREADS=1 exec python -m pytest --numprocesses auto --dist loadfile "$@"
