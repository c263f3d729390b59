#!/usr/bin/env bash
# Runs riskgate on a real one-node cluster: an install, rollouts, syncs by Argo CD, a recall, an outage, an upgrade and a rollback.
#
#   e2e.sh [--image ARCHIVE] [SCENARIO...]
#
# A SCENARIO is a module of tests/suite/real_node; the default is all of them. The pods run the ARCHIVE that scripts/release.sh
# made, or by default an image that it makes of a debug build. Commands outside the pods are always that debug build.
#
# It needs root, and on Debian or Ubuntu installs containerd and its helpers with apt if they are missing.
# The cluster is sealed in namespaces of its own. Its logs stay in target/e2e/node/log.
set -euo pipefail
started_in=$PWD
cd "$(dirname "$0")/.."
source scripts/tools.sh

# The release that an upgrade starts from.
released_commit=929459c
target=$(realpath --canonicalize-missing "${CARGO_TARGET_DIR:-target}")
work=$target/e2e
released=$work/$released_commit

fail() {
  echo "error: $*" >&2
  exit 2
}

# conda-forge has no containerd, so it and what it runs come from the system's packages.
provide_container_runtime() {
  local missing=()
  command -v containerd >/dev/null || missing+=(containerd)
  command -v runc >/dev/null || missing+=(runc)
  command -v iptables >/dev/null || missing+=(iptables)
  command -v ip >/dev/null || missing+=(iproute2)
  command -v pgrep >/dev/null || missing+=(procps)
  command -v curl >/dev/null || missing+=(curl)
  [[ -x /usr/lib/cni/ptp ]] || missing+=(containernetworking-plugins)
  # An image holds no libraries, so busybox must be the static one, on which ldd fails.
  if ! command -v busybox >/dev/null || ldd "$(command -v busybox)" &>/dev/null; then
    missing+=(busybox-static)
  fi
  if ((${#missing[@]} > 0)); then
    command -v apt-get >/dev/null || fail "install what Debian calls ${missing[*]}"
    echo "Installing ${missing[*]}" >&2
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
  fi
}

# build_static MANIFEST FOLDER: leaves a static binary in FOLDER.
# Only the last link differs from `cargo build`, so most dependencies that the tests compiled are used again.
build_static() {
  "${CARGO:-cargo}" rustc --quiet --locked --manifest-path "$1" --target-dir "$target" --bin riskgate -- \
    -C target-feature=+crt-static -C strip=symbols
  install -D "$target/debug/riskgate" "$2/riskgate"
}

build_released() {
  [[ ! -x $released/image/riskgate ]] || return 0
  git cat-file -e "$released_commit^{commit}" || fail "commit $released_commit is missing; run git fetch --unshallow"
  mkdir -p "$released/source"
  git archive "$released_commit" | tar --extract --touch --directory "$released/source"
  build_static "$released/source/Cargo.toml" "$released/image"
}

node() {
  scripts/e2e/node.sh "$work/node" "$@"
}

# make_runtime_image NAME:TAG MODEL: with an empty MODEL, it takes the one in its environment
make_runtime_image() {
  local folder=$work/runtime-${1##*:}
  install -D "$(command -v busybox)" "$folder/busybox"
  install scripts/e2e/runtime.sh "$folder/runtime.sh"
  jq --null-input --arg model "$2" '{modelVersion: $model, policyVersion: "policy-1", preprocessingVersion: "prep-1"}' |
    install -D --mode=644 /dev/stdin "$folder/www/version"
  node image "$1" "$folder" /busybox sh /runtime.sh
}

((EUID == 0)) || fail "scripts/e2e.sh needs root, to run a kubelet"
image_archive=''
if [[ ${1:-} == --image ]]; then
  [[ -n ${2:-} ]] || fail "--image needs an OCI image archive"
  image_archive=$(cd "$started_in" && realpath --canonicalize-missing "$2")
  [[ -f $image_archive ]] || fail "$image_archive is not a file"
  shift 2
fi

provide_container_runtime
provide_renderers
provide_linters
provide_oracles
provide_control_plane kubelet
provide node coredns=1.8.4

suite=$("${CARGO:-cargo}" test --locked --no-run --test suite --message-format json-render-diagnostics |
  jq --raw-output 'select(.target.name == "suite") | .executable')
filters=()
for scenario in "${@:-}"; do
  filters+=("real_node::$scenario")
  # The harness would pass with no test at all.
  [[ $("$suite" --list "real_node::$scenario") == real_node::* ]] || fail "tests/suite/real_node has no scenario $scenario"
done

build_released
build_static Cargo.toml "$work/image"
if cmp --silent "$released/image/riskgate" "$work/image/riskgate"; then
  fail "cargo gave the same binary for $released_commit and for the working tree"
fi
if [[ -z $image_archive ]]; then
  image_archive=$(scripts/release.sh --binary "$work/image/riskgate" --output "$work/dist" image)
fi
echo "Built after $SECONDS s"

trap 'node down' EXIT
node up
node load node.test/riskgate:current "$image_archive"
node image node.test/riskgate:released "$released/image" /riskgate
make_runtime_image node.test/runtime:right model-2
make_runtime_image node.test/runtime:wrong model-1
make_runtime_image registry.example/risk-api:1.3.4 risk-24h-1.3.0
make_runtime_image registry.example/risk-api:1.4.2 risk-24h-1.4.0
make_runtime_image registry.example/risk-api:any ''
echo "The node is up after $SECONDS s"

node exec env --ignore-environment PATH="$work/image:$PATH" NODE_STATE="$work/node" RELEASED_CHART="$released/source/deploy/chart" \
  "$suite" --ignored --test-threads 1 --show-output "${filters[@]}"
