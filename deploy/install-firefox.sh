#!/bin/sh
# Installs Firefox and geckodriver from conda-forge for the runner's tests, and prints Firefox's path.
set -eu

prefix="${XDG_CACHE_HOME:-$HOME/.cache}/sitemend/firefox"

if [ ! -x "$prefix/bin/firefox" ] || [ ! -x "$prefix/bin/geckodriver" ]; then
    if ! command -v micromamba >/dev/null; then
        echo "install-firefox: micromamba is needed; or set SITEMEND_TEST_FIREFOX to a Firefox that has geckodriver" >&2
        exit 1
    fi
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge firefox geckodriver >&2
fi
echo "$prefix/bin/firefox"
