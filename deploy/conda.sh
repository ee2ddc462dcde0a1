#!/bin/sh
# Installs packages from conda-forge into a folder: conda.sh FOLDER PACKAGE...
# Without micromamba, it uses conda's own installer library from PyPI.
set -eu

prefix=$1
shift
if command -v micromamba >/dev/null; then
    exec micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$@" >&2
fi

installer="${XDG_CACHE_HOME:-$HOME/.cache}/sitemend/rattler"
python3 -m venv "$installer"
"$installer/bin/pip" install --quiet 'py-rattler>=0.15,<1' >&2
exec "$installer/bin/python" - "$prefix" "$@" >&2 <<'PYTHON'
import asyncio, os, sys
from rattler import VirtualPackage, install, solve

async def main():
    records = await solve(["conda-forge"], sys.argv[2:], virtual_packages=VirtualPackage.detect())
    await install(records, sys.argv[1], show_progress=False)

asyncio.run(main())
# The library's threads can crash an interpreter that is shutting down.
os._exit(0)
PYTHON
