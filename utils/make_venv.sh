#!/usr/bin/env bash
# Makes the checkout's .venv, or brings it up to date with pyproject.toml. path.sh calls it.
set -euo pipefail
cd -- "$(dirname -- "$0")/.."
exec >&2

wanted=$(pwd -P && cat pyproject.toml) # the path too, since the checkout may have moved
if [ -f .venv/installed ] && [ "$(<.venv/installed)" = "$wanted" ]; then
  exit
fi

if [ ! -x .venv/bin/pip ]; then
  for python in ${PYTHON:+"$PYTHON"} python3 python3.{14,13,12,11} ""; do
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
  done
  if [ -z "$python" ]; then
    echo "dbnivec needs Python 3.11 or newer; install it, or name it with PYTHON=..."
    exit 1
  fi
  echo "First use: making $PWD/.venv with $("$python" --version)."
  "$python" -m venv .venv
fi

echo "Installing dbnivec and its dependencies into .venv. This takes a few minutes, once."
.venv/bin/python -m pip install --quiet torch==2.13.0 --editable '.[test]'
echo "$wanted" >.venv/installed
echo "The environment is ready."
