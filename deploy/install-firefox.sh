#!/bin/sh
# Installs Firefox and geckodriver from conda-forge for the runner's tests, and prints Firefox's path.
set -eu

prefix="${XDG_CACHE_HOME:-$HOME/.cache}/sitemend/firefox"

if [ ! -x "$prefix/bin/firefox" ] || [ ! -x "$prefix/bin/geckodriver" ]; then
    "$(dirname "$0")/conda.sh" "$prefix" firefox geckodriver
fi
echo "$prefix/bin/firefox"
