# shellcheck shell=bash
# A run.sh sources this, and then lists its stages; docs/steps.md explains the lines. They are only
# collected here. When the script ends, one process works out what is needed and runs that.

if ! declare -F stage >/dev/null; then
  stage_lines=()
  recipe_arguments=("$@")

  paper() { stage_lines+=("$(($# + 1))" paper "$@"); }
  stage() { stage_lines+=("$(($# + 1))" stage "$@"); }

  run_stages() {
    OPENBLAS_NUM_THREADS=1 exec python3 -P -m dbnivec.cli.recipe "$0" "${stage_lines[@]}" 0 \
      ${recipe_arguments[@]+"${recipe_arguments[@]}"}
  }
  trap '(($?)) || run_stages' EXIT
fi
