#!/usr/bin/env bash
# Fuzzes the parsers with libFuzzer for SECONDS (default 300), starting from the project's own files.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

readonly WORK=${XDG_CACHE_HOME:-$HOME/.cache}/sitemend/fuzz
mkdir -p "$WORK/corpus"
git ls-files -z sites acceptance tests/fixtures 'tests/corpus/*/sound/*' | while IFS= read -r -d '' file; do
  if [[ -f $file && $(wc -c <"$file") -lt 4000 ]]; then
    { basename "$file"; cat "$file"; } >"$WORK/corpus/${file//\//-}"
  fi
done
printf 'a.diff\n--- a/page.html\n+++ b/page.html\n@@ -3 +3,2 @@\n </form>\n+<p>\n' >"$WORK/corpus/diff"
# shellcheck disable=SC2016 # The variables are PHP's.
printf 'a.php\n<?php if (isset($_POST["a"])) { echo "<b>$a</b>"; } ?>\n' >"$WORK/corpus/php"
printf 'a.side\n{"url":"http://a","tests":[{"name":"a","commands":[{"command":"type","target":"id=a","value":"b"}]}]}' \
  >"$WORK/corpus/side"
printf 'a.json\n{"title":"a","steps":[{"type":"click","selectors":[["aria/A"],"#a"]}]}' >"$WORK/corpus/recording"

# Naming the target keeps the instrumentation out of build scripts.
target=$(rustc --print host-tuple)
RUSTFLAGS="-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=4 \
  -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table" \
  cargo build --release --manifest-path tests/fuzz/Cargo.toml --target "$target" --target-dir "$WORK/target"
"$WORK/target/$target/release/parsers" "$WORK/corpus" -artifact_prefix="$WORK/" -max_len=4096 -timeout=20 \
  -max_total_time="${1:-300}" -print_final_stats=1
