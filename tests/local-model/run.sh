#!/usr/bin/env bash
# Scores the repair loop with a small real model on the sample site's faults. Not part of CI: it downloads 3.4 GB
# once, and keeps the processor busy for minutes. Arguments are passed on to `sitemend repair`.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/sitemend/local-model
model=$cache/smollm2-1.7b-instruct-q8.gguf

if [ ! -x "$cache/llama/bin/llama-server" ]; then
  "$here/../../deploy/conda.sh" "$cache/llama" 'llama.cpp=*=cpu*'
fi

if [ ! -f "$model" ]; then
  python3 -m venv "$cache/venv"
  "$cache/venv/bin/pip" install --quiet gguf==0.19.0 huggingface_hub==2.8.0
  "$cache/venv/bin/python" "$here/convert.py" "$cache/f16.gguf"
  "$cache/llama/bin/llama-quantize" "$cache/f16.gguf" "$model.part" Q8_0 >"$cache/quantize.log" 2>&1
  mv "$model.part" "$model"
  rm "$cache/f16.gguf"
fi

if [ -z "${SITEMEND:-}" ]; then
  cargo build --quiet --workspace --manifest-path "$here/../../Cargo.toml"
  SITEMEND=${CARGO_TARGET_DIR:-$here/../../target}/debug/sitemend
fi

exec python3 "$here/score.py" "$SITEMEND" "$cache/llama/bin/llama-server" "$model" "$@"
