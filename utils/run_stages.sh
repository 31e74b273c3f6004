#!/usr/bin/env bash
# Runs stage lists. Recipes reach it through run_recipe.py, which has read their options.
# usage: run_stages.sh FIRST LAST STEPS_DIR WORK_DIR [STEPS_DIR WORK_DIR]
set -euo pipefail
first=$1 last=$2
shift 2

# A step runs in the background only so that a signal to this shell reaches it at once.
trap 'kill -TERM $! 2>/dev/null; wait; exit 130' INT TERM

# Stages before FIRST are checked, and those from it on forced. FIRST 0 redoes only what is stale.
stage() {
  local number=$((10#${1%%_*})) mode=
  if ((number > last)); then
    return
  elif ((number < first)); then
    mode=--check
  elif ((first > 0)); then
    mode=--force
  fi
  python3 "$steps/$1" ${mode:+"$mode"} "$work" &
  wait $!
}

while (($#)); do
  steps=$1 work=$2
  shift 2
  # shellcheck source=/dev/null
  . "$steps/stages.sh"
done
