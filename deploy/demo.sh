#!/usr/bin/env bash
# Breaks a copy of the sample site and has sitemend repair it. Usage: demo.sh PATH_TO_SITEMEND
set -euo pipefail

readonly SITEMEND=$1
ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
SITE=$(mktemp -d)/contact

flags=()
if ! docker version >/dev/null 2>&1; then
  echo "demo: Docker is not available, so the site runs in the local sandbox, which does not isolate it." >&2
  flags=(--sandbox local)
fi

python3 "$ROOT/sites/plant.py" "$SITE" contact dead-button
echo "demo: $SITE is the sample site with a Send button that never submits." >&2
"$SITEMEND" repair "$SITE" --proposers rules ${flags[@]+"${flags[@]}"}
printf '\nTo type that command, first: export PATH=%q:"%s"\n' "$(dirname "$SITEMEND")" "\$PATH"
