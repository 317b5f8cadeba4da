#!/bin/sh
# Makes the Python in which the SDK is linted and its adapters are tested. It needs micromamba.
set -eu
prefix="${XDG_CACHE_HOME:-$HOME/.cache}/checksix-python"
[ ! -d "$prefix/lib/python3.11/site-packages/agents" ] || exit 0
set -- --quiet --yes --prefix "$prefix" --channel conda-forge
micromamba create "$@" python=3.11 ruff mypy 'langchain>=1.2' 'langchain-openai>=1' 'mcp<2' 'griffe<2' types-requests
# conda-forge's langsmith pins an old openai-agents, for an extra that nothing here uses.
micromamba install "$@" --no-deps 'openai-agents>=0.10.5'
