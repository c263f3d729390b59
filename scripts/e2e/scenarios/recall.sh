#!/usr/bin/env bash
# The runbook in docs/recall.md, under "In a cluster", word for word.
source scripts/e2e/lib.sh

runbook=$PWD/docs/recall.md
folder=$(mktemp -d -p /run/node)
ln -s "$PWD/deploy" "$folder/deploy"

# block LANGUAGE NUMBER: the text of one of the runbook's code blocks.
block() {
  awk -v opening="\`\`\`$1" -v wanted="$2" '
    /^## / {in_runbook = ($0 == "## In a cluster")}
    !in_runbook {next}
    /^```/ {inside = ($0 == opening && ++count == wanted); next}
    inside
  ' "$runbook"
}

# run_block NUMBER STATUS: runs a block of commands, which must exit with STATUS.
run_block() {
  local commands status=0
  commands=$(block sh "$1")
  [[ -n $commands ]] || fail "the runbook has no block $1"
  (cd "$folder" && timeout 300 bash -euc "$commands") &>"$logs-block-$1.log" || status=$?
  ((status == $2)) || fail "this exited $status, not $2: $commands"$'\n'"$(<"$logs-block-$1.log")"
}

printed() {
  grep --quiet --extended-regexp "$2" "$logs-block-$1.log" || fail "block $1 did not print $2: $(<"$logs-block-$1.log")"
}

# A site on the model that is to be recalled. Only its version URL says so.
site() {
  runtime "$1" any | sed 's|node.test/runtime:any|registry.example/risk-api:1.3.4|'
  monitor "$1" 1.3.4 first | sed 's/model-2/risk-24h-1.3.0/'
}

cat >"$folder/policy.yaml" <<YAML
spec:
  channels:
    dev: {}
    prod: {threshold: {max: 0.90}}
YAML
kubectl apply -f deploy/namespace.yaml >/dev/null
install_chart deploy/chart current --set-file "policy.content=$folder/policy.yaml"
record_statuses
{
  site seoul
  # Its pod outlasts its Deployment's count of it, and the other site's whole rollout.
  site busan | sed 's|^\( *\)readinessProbe:|\1lifecycle: {preStop: {sleep: {seconds: 20}}}\n&|'
} | apply
for name in seoul busan; do
  await "$name is Ready" latest_is "$name" '.ready == "True"'
done

block yaml 1 >>"$folder/policy.yaml"
run_block 1 0
run_block 2 1
printed 2 'exposed to CAPA-71: 2 running\.'
run_block 3 0
run_block 4 0
run_block 5 0
run_block 6 0
images=$(kubectl get pods --output 'jsonpath={.items[*].spec.containers[*].image}')
[[ $images == registry.example/risk-api:1.4.2 ]] || fail "the wait ended while these ran: $images"
printed 6 'No site is exposed to CAPA-71: 1 stopped, 1 clear\.'
[[ -z $(block sh 7) ]] || fail "the runbook has a block that this scenario does not run"

# The statuses now stand still, and still say that all is well.
kubectl scale --namespace riskgate deployment/riskgate --replicas 0 >/dev/null
await "riskgate's pods are gone" has_pods ""
run_block 2 2
printed 2 '^unknown +seoul .* Lease riskgate/riskgate'
remove_everything
