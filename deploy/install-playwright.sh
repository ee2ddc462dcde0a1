#!/bin/sh
# Installs Playwright Test from conda-forge and pytest-playwright from PyPI for the tests of users' own suites, and prints the
# folders to put on PATH. Neither needs a browser of its own.
set -eu

prefix="${XDG_CACHE_HOME:-$HOME/.cache}/sitemend/suites"

if [ ! -x "$prefix/node/bin/playwright" ]; then
    "$(dirname "$0")/conda.sh" "$prefix/node" playwright=1.60
fi
if [ ! -x "$prefix/python/bin/pytest" ]; then
    python3 -m venv "$prefix/python"
    "$prefix/python/bin/pip" install --quiet pyyaml 'playwright==1.66.*' 'pytest-playwright==0.10.*' >&2
fi
echo "$prefix/node/bin:$prefix/python/bin"
