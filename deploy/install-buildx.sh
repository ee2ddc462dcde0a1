#!/bin/sh
# Installs Docker's buildx plug-in from conda-forge for the tests, and prints a DOCKER_CONFIG folder that has it.
set -eu

prefix="${XDG_CACHE_HOME:-$HOME/.cache}/sitemend/buildx"

if [ ! -x "$prefix/config/cli-plugins/docker-buildx" ]; then
    "$(dirname "$0")/conda.sh" "$prefix" docker-buildx
    mkdir -p "$prefix/config/cli-plugins"
    ln -sf "$prefix/bin/docker-buildx" "$prefix/config/cli-plugins/docker-buildx"
fi
echo "$prefix/config"
