#!/usr/bin/env bash
# Prints the licences and notices of the crates that this machine's binary is built from.
set -euo pipefail
cd "$(dirname "$0")/../.."

host=$(rustc --print host-tuple)
# The metadata also has the crates that only tests and the build use.
linked=$(cargo tree --locked --target "$host" --edges normal,no-proc-macro --prefix none --format '{p}')
crates=$(cargo metadata --locked --format-version 1 --filter-platform "$host" | jq --raw-output --exit-status --arg linked "$linked" '
  [$linked | splits("\n") | sub(" \\(.*"; "")] as $names
  | .packages[] | select(.source != null and ("\(.name) v\(.version)" | IN($names[])))
  | [.manifest_path, "\(.name) \(.version) (\(.license)) \(.repository // "")"] | @tsv')

cat <<'TEXT'
riskgate includes the Rust standard library (MIT OR Apache-2.0) and the crates below.
A Linux release also includes the GNU C Library (LGPL-2.1-or-later) of the machine that built it.
TEXT

while IFS=$'\t' read -r manifest description; do
  printf '\n======== %s\n' "$description"
  folder=$(dirname "$manifest")
  files=$(cd "$folder" && find . -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) | LC_ALL=C sort)
  if [[ -z $files ]]; then
    echo "The crate comes without the text of its licence."
    continue
  fi
  while read -r file; do
    printf '\n-------- %s\n\n' "${file#./}"
    cat "$folder/$file"
  done <<<"$files"
done <<<"$crates"
