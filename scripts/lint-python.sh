#!/bin/sh
# Lints and type-checks the Python client, with the tools of install-python.sh or else those on PATH.
set -eu
cd "$(dirname "$0")/../sdk/python"
PATH="${XDG_CACHE_HOME:-$HOME/.cache}/checksix-python/bin:$PATH"

available() {
  command -v "$1" >/dev/null && return 0
  if [ -n "${CI:-}" ]; then
    echo "$1 is not on PATH, and CI never skips it." >&2
    exit 1
  fi
  echo "Skipped $1: it is not on PATH." >&2
  return 1
}

if available ruff; then
  ruff check --no-cache .
  ruff format --no-cache --check .
fi
if available mypy; then
  if python3 -c 'import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, ("agents", "langchain"))))'; then
    mypy --strict --cache-dir=/dev/null .
  else
    echo "Skipped the types of the adapters: run scripts/install-python.sh." >&2
    mypy --strict --cache-dir=/dev/null --exclude '^checksix/(langchain|openai_agents)/' .
  fi
fi
