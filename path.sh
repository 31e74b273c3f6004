# shellcheck shell=bash
# Source this to work with the checkout. It makes .venv on first use.
# Set DBNIVEC_VENV to use another environment, and PYTHON to choose what a new one is made from.

DBNIVEC_ROOT=$(CDPATH='' cd -- "$(dirname -- "${BASH_SOURCE[0]:-$0}")" && pwd)
export DBNIVEC_ROOT

if [ -z "${DBNIVEC_VENV:-}" ]; then
  "$DBNIVEC_ROOT/utils/make_venv.sh" || return 1
fi

export VIRTUAL_ENV=${DBNIVEC_VENV:-$DBNIVEC_ROOT/.venv}
export PATH=$VIRTUAL_ENV/bin:$DBNIVEC_ROOT/utils:$DBNIVEC_ROOT/steps/common:$DBNIVEC_ROOT/steps/emotion:$DBNIVEC_ROOT/steps/tone:$PATH
