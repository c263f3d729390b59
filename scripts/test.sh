#!/usr/bin/env bash
# Runs every test, also those that need a real API server, Helm, kustomize, Argo CD and Flux.
# Only those that need a kubelet are left to scripts/e2e.sh. Arguments go to the test harness.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh

provide_test_tools
# Most of the programs that the tests run are short-lived and written in Go. This saves about a fifth of their CPU.
export GOGC=${GOGC:-400}
# Many tests spend their time waiting for a server, which would leave a core idle.
export RUST_TEST_THREADS=${RUST_TEST_THREADS:-$(($(getconf _NPROCESSORS_ONLN) + 1))}
cargo test --locked --no-fail-fast -- --include-ignored --skip real_node:: "$@"
