#!/bin/sh
# Lints and type-checks the Python client, with the ruff and mypy that are on PATH.
set -eu
cd "$(dirname "$0")/../sdk/python"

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
  mypy --strict --cache-dir=/dev/null .
fi
