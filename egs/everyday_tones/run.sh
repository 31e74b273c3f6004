#!/usr/bin/env bash
# The shipped model `tone`, from Common Voice's sentences and from words and syllables said alone.
# --corpus is a folder that holds both; README.md has its layout.

# The stages, which run with this folder's local/ and conf/:
. "$(dirname -- "$0")/../863/run.sh"
