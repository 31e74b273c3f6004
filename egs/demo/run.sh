#!/usr/bin/env bash
# Both papers on a little synthetic speech, in emotion/ and tone/ under the work folder.
# It shows that everything runs; its scores say nothing about real speech.

# The stages, which run with this folder's local/ and conf/:
. "$(dirname -- "$0")/../iemocap/run.sh"
. "$(dirname -- "$0")/../863/run.sh"
