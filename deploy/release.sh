#!/usr/bin/env bash
# Packs a built binary with its man pages, completions, manual and deployment files. Prints the archive's path.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

readonly BINARY=$1
name="sitemend-$("$BINARY" --version | cut -d' ' -f2)-$(rustc --print host-tuple)"
folder=$(dirname "$BINARY")/$name

rm -rf "$folder"
mkdir -p "$folder/completions"
cp -r "$BINARY" README.md LICENSE docs deploy/{Dockerfile,compose.yaml,shards.yaml} "$folder"
"$BINARY" man --out "$folder/man"
for shell in bash fish zsh; do "$BINARY" completions "$shell" >"$folder/completions/sitemend.$shell"; done
tar -C "$(dirname "$folder")" -czf "$folder.tar.gz" "$name"
echo "$folder.tar.gz"
