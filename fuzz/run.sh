#!/usr/bin/env bash
# Fuzzes each target that is named, or every one, for FUZZ_SECONDS (600). It needs `cargo install cargo-fuzz`.
# An input that panics, or takes more than 10 s or 1 GiB, stops the run and is saved under fuzz/artifacts/.
set -euo pipefail
cd "$(dirname "$0")/.."

# Writes the inputs that a target starts from into a folder.
seed() {
  local target=$1 corpus=$2 number=0 line
  mkdir -p "$corpus"
  case $target in
    log) cat examples/fleet/{record.jsonl,riskgate.log} | split -l 2 - "$corpus/seed-" ;;
    policy) find examples -name '*policy.yaml' -exec cp --backup=numbered {} "$corpus" \; ;;
    verdict)
      for monitor in examples/demo/{drifting,forbidden,in-sync}.yaml; do
        { cat "$monitor"; echo ---; cat examples/demo/runtime.yaml fuzz/seeds/pod.yaml; } >"$corpus/${monitor##*/}"
      done
      ;;&
    verdict | manifest) cp examples/demo/runtime.yaml examples/risk-monitor.demo.json "$corpus" ;;
  esac
  [[ -f fuzz/seeds/$target ]] || return 0
  # Each line is one input, in which \n stands for a line break.
  while IFS= read -r line; do
    number=$((number + 1))
    printf '%s' "${line//\\n/$'\n'}" >"$corpus/seed-$number"
  done <"fuzz/seeds/$target"
}

# The versions that riskgate is built with.
cp Cargo.lock fuzz/
(($#)) || mapfile -t all < <(cargo fuzz list)
for target in "${all[@]}" "$@"; do
  [[ -d fuzz/corpus/$target ]] || seed "$target" "fuzz/corpus/$target"
  # riskgate has no unsafe code for a sanitizer to watch, and without one stable Rust will do.
  # With control of length, libFuzzer spends ten minutes on inputs too short to be deep or costly.
  cargo fuzz run --sanitizer none --codegen-units 16 "$target" -- \
    -max_total_time="${FUZZ_SECONDS:-600}" -timeout=10 -rss_limit_mb=1024 -max_len=8192 -len_control=0 -print_final_stats=1
done
