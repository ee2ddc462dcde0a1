#!/usr/bin/env bash
# Installs what run.py needs, and runs it with these arguments.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

readonly CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/sitemend
export PATH=$CACHE/cargo-mutants/bin:$PATH
# Another version lists other mutants. It only lists them, so a debug build is fast enough.
if [[ $(cargo mutants --version 2>/dev/null) != "cargo-mutants 27.1.0" ]]; then
  cargo install cargo-mutants --version 27.1.0 --locked --debug --root "$CACHE/cargo-mutants"
fi
[[ -x $CACHE/mutants/venv/bin/pip ]] || python3 -m venv "$CACHE/mutants/venv"
"$CACHE/mutants/venv/bin/pip" install --quiet --disable-pip-version-check tree-sitter==0.27.0 tree-sitter-rust==0.24.2
exec "$CACHE/mutants/venv/bin/python" tests/mutants/run.py "$@"
