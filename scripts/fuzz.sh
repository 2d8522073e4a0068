#!/usr/bin/env bash
# Runs the fuzz targets under libFuzzer, guided by coverage. It needs stable Rust and a C++ compiler.
#
#   fuzz.sh [PART]   Runs each target whose name contains PART, for FUZZ_SECONDS (120).
#
# A target keeps its corpus in target/fuzz/NAME/corpus. An input that fails is saved there too, so the next run
# starts with it.
set -euo pipefail
cd "$(dirname "$0")/.."

# These are the flags of `cargo bolero test --sanitizer NONE`, which cannot find targets that share one driver.
export RUSTFLAGS="--cfg fuzzing --cfg fuzzing_libfuzzer -Cpasses=sancov-module \
  -Cllvm-args=-sanitizer-coverage-level=4 -Cllvm-args=-sanitizer-coverage-inline-8bit-counters \
  -Cllvm-args=-sanitizer-coverage-pc-table -Cllvm-args=-sanitizer-coverage-trace-compares"
folder=${CARGO_TARGET_DIR:-target}/fuzz
host=$(rustc -vV | sed -n 's/^host: //p')

# With --target, the flags do not apply to build scripts, which could not be linked with them.
unit_tests() { cargo test --locked --lib --target "$host" --target-dir "$folder/build" -- "$@"; }

tests=$(unit_tests --list fuzz)
targets=$(sed -n 's/: test$//p' <<<"$tests" | grep -F -- "${1:-}") || { echo "No target matches." >&2; exit 1; }
for target in $targets; do
  export FUZZ_DIR=$folder/${target//::/-}
  export BOLERO_LIBFUZZER_ARGS="$FUZZ_DIR/corpus -artifact_prefix=$FUZZ_DIR/corpus/ -dict=$FUZZ_DIR/dictionary \
-max_total_time=${FUZZ_SECONDS:-120} -seed=${FUZZ_SEED:-0} -max_len=8000 -len_control=0 -timeout=10"
  unit_tests --exact --nocapture "$target"
done
