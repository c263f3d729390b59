#!/usr/bin/env bash
# Makes the files of a release, and prints the path of each. It publishes nothing. docs/install.md describes them.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
source "$root/scripts/release/lib.sh"
source "$root/scripts/tools.sh"

usage() {
  cat <<'TEXT'
usage: release.sh [OPTION...] [STEP...]

Steps, which run in the order given (default: all that this machine can make):
  archive           the binary for this machine, in a .tar.gz
  image             the same files in an OCI image archive; Linux only
  chart             the packaged Helm chart
  gather            the krew manifest and SHA256SUMS, for the files that the output folder holds

Options:
  --base-url URL    where the files will be downloaded from; gather needs it
  --output FOLDER   default: target/dist
  --binary FILE     pack this binary instead of building one
  --allow-dynamic   for tests: accept a Linux binary that is not static, though its image cannot start
  --tag TAG         fail unless this git tag is "v" and the version in Cargo.toml
TEXT
}

target=${CARGO_TARGET_DIR:-$root/target}
output=$target/dist
base_url='' binary='' tag='' allow_dynamic=false
steps=()

parse_arguments() {
  while (($# > 0)); do
    case $1 in
      archive | image | chart | gather) steps+=("$1") ;;
      --allow-dynamic) allow_dynamic=true ;;
      --base-url | --output | --binary | --tag)
        [[ -n ${2:-} ]] || fail "$1 needs a value"
        case $1 in
          --base-url) base_url=$2 ;;
          --output) output=$2 ;;
          --binary) binary=$2 ;;
          --tag) tag=$2 ;;
        esac
        shift
        ;;
      -h | --help)
        usage
        exit 0
        ;;
      *) fail "unknown argument: $1; see release.sh --help" ;;
    esac
    shift
  done

  if ((${#steps[@]} > 0)); then
    return
  elif [[ $os == linux ]]; then
    steps=(archive image chart gather)
  else
    steps=(archive chart gather)
  fi
}

has_step() {
  [[ " ${steps[*]} " == *" $1 "* ]]
}

packs_a_binary() {
  has_step archive || has_step image
}

# Finds what would stop a step, before the build takes its ten minutes.
check_request() {
  local url_pattern='^https?://[^[:space:]"\?#]+$'
  if [[ -n $tag && $tag != "v$version" ]]; then
    fail "the tag is $tag, but Cargo.toml has version $version; accepted: v$version"
  fi
  if has_step gather && [[ ! $base_url =~ $url_pattern ]]; then
    fail "gather needs --base-url, the http:// or https:// folder that will serve the files; got \"$base_url\""
  fi
  if has_step image; then
    [[ $os == linux ]] || fail "an image can be made only on Linux"
  fi
  if packs_a_binary; then
    command -v jq >/dev/null || provide_linters
  fi
  if has_step chart; then
    for field in version appVersion; do
      grep -qxF "$field: $version" "$root/deploy/chart/Chart.yaml" ||
        fail "$field in deploy/chart/Chart.yaml is not $version, the version in Cargo.toml"
    done
    command -v helm >/dev/null || provide_renderers
  fi
}

# Sets `binary`. It is static, so that the image needs nothing else, but macOS does not allow that.
build_binary() {
  local host flags=''
  if [[ $os == linux ]]; then
    flags='-C target-feature=+crt-static'
  fi
  mkdir -p "$target"
  target=$(cd "$target" && pwd)
  # From the top of the repository, so that rust-toolchain.toml applies. Naming the target keeps the flag off build scripts.
  host=$(cd "$root" && rustc --print host-tuple)
  (cd "$root" && RUSTFLAGS=$flags cargo build --release --locked --bin riskgate --target "$host" --target-dir "$target")
  binary=$target/$host/release/riskgate
}

# Puts the binary and the licences where they are packed from, and checks that it is what the files' names will say.
stage_binary() {
  local reported headers
  mkdir "$work/root"
  install -m 755 "$binary" "$work/root/riskgate"
  reported=$("$work/root/riskgate" --version) || fail "$binary does not run on this machine"
  [[ $reported == "riskgate $version" ]] || fail "$binary is \"$reported\", but Cargo.toml has version $version"

  if [[ $os == linux && $allow_dynamic == false ]]; then
    headers=$(readelf --program-headers "$work/root/riskgate") || fail "could not tell whether $binary is static"
    [[ $headers != *INTERP* ]] || fail "$binary is linked dynamically; a Linux release must be static"
  fi
  cp "$root/LICENSE" "$work/root/"
  "$root/scripts/release/notices.sh" >"$work/root/NOTICES"
  chmod 644 "$work/root/LICENSE" "$work/root/NOTICES"
}

# deliver NAME: files are written in the scratch folder and then moved, so that a failed step leaves no half of one.
deliver() {
  mv "$work/$1" "$output/$1"
  echo "$output/$1"
}

make_archive() {
  local name=riskgate-$version-$os-$architecture.tar.gz
  reproducible_tar "$work/root" riskgate LICENSE NOTICES | gzip --no-name >"$work/$name"
  deliver "$name"
}

make_image() {
  local name=riskgate-$version-$os-$architecture.oci.tar
  "$root/scripts/release/image.sh" --expose 8443 --expose 9090 "$version" "$work/root" /riskgate >"$work/$name"
  deliver "$name"
}

# Helm records each file's time, so it is given a copy with fixed times.
make_chart() {
  mkdir -p "$work/chart"
  reproducible_tar "$root/deploy/chart" . | tar -xf - -C "$work/chart"
  helm package "$work/chart" --destination "$work" >/dev/null
  deliver "riskgate-$version.tgz"
}

# Files of other versions may be in the folder too, so each name is spelt out.
gather() {
  local platform file checksum archives=() others=()
  for platform in darwin-amd64 darwin-arm64 linux-amd64 linux-arm64; do
    file=$output/riskgate-$version-$platform.tar.gz
    if [[ -f $file ]]; then
      archives+=("$file")
    fi
  done
  ((${#archives[@]} > 0)) || fail "$output holds no archive of version $version"
  for file in "$output/riskgate-$version"{-linux-amd64.oci.tar,-linux-arm64.oci.tar,.tgz}; do
    if [[ -f $file ]]; then
      others+=("$file")
    fi
  done

  # krew wants the file to have the plugin's name.
  "$root/scripts/release/krew.sh" "$version" "$base_url" "${archives[@]}" >"$work/riskgate.yaml"
  deliver riskgate.yaml
  others+=("$output/riskgate.yaml")

  for file in "${archives[@]}" "${others[@]}"; do
    checksum=$(sha256_of "$file")
    echo "$checksum  ${file##*/}"
  done >"$work/SHA256SUMS"
  deliver SHA256SUMS
}

os=$(host_os)
architecture=$(host_architecture)
version=$(sed -n '/^\[package\]/,/^$/s/^version = "\(.*\)"$/\1/p' "$root/Cargo.toml")
[[ -n $version ]] || fail "found no version in Cargo.toml"
parse_arguments "$@"
check_request

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
if packs_a_binary; then
  if [[ -z $binary ]]; then
    build_binary
  fi
  stage_binary
fi

mkdir -p "$output"
for step in "${steps[@]}"; do
  case $step in
    archive) make_archive ;;
    image) make_image ;;
    chart) make_chart ;;
    gather) gather ;;
  esac
done
