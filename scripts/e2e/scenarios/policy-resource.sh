#!/usr/bin/env bash
# Moves a running install from the ConfigMap to the ThresholdPolicy by the steps of docs/install.md, while monitors
# are being written. No request may fail.
source scripts/e2e/lib.sh

folder=$(mktemp --directory)
cp examples/policy.yaml "$folder/policy.yaml"
ln --symbolic "$PWD/deploy" "$folder/deploy"

# Asks again and again to admit a good monitor and a forbidden one. Writes a line for each answer.
send_requests() {
  local answer
  while true; do
    if answer=$(monitor lab right second | kubectl apply --dry-run=server -f - 2>&1) && answer=$(refuses_a_forbidden_monitor); then
      echo ok
    else
      echo "wrong answer: ${answer//$'\n'/ }"
    fi
  done
}

# The first shell block under the heading.
documented_steps() {
  awk '/^### Moving a running install/ { found = 1 } found && /^```$/ { exit } inside { print } found && /^```sh/ { inside = 1 }' docs/install.md
}

only_follows_the_resource() {
  kubectl get pods --namespace riskgate --output json |
    jq --exit-status '[.items[].spec.containers[0].args | any(startswith("--policy-resource"))] == [true, true]'
}

has_digest() {
  [[ $(kubectl get riskmonitor lab --output 'jsonpath={.status.policyDigest}') == "$1" ]]
}

kubectl apply -f deploy/namespace.yaml >/dev/null
install_chart deploy/chart current --set-file "policy.content=$folder/policy.yaml"
monitor lab right first | apply
await "the monitor has a status" kubectl wait riskmonitor/lab '--for=jsonpath={.status.policyDigest}' --timeout 1s
digest=$(kubectl get riskmonitor lab --output 'jsonpath={.status.policyDigest}')

start_requests send_requests

steps=$(documented_steps)
[[ $steps == *policy.resource* ]] || fail "docs/install.md has no steps for the move"
(cd "$folder" && bash -euo pipefail -c "$steps") &>"$logs-steps.log" || fail "a step failed: $(tail -n 5 "$logs-steps.log")"
await "only pods that follow the resource are left" only_follows_the_resource
[[ $(kubectl get thresholdpolicy hospital-at-home --output 'jsonpath={.status.digest}') == "$digest" ]] ||
  fail "the resource has another digest than the file"

kubectl patch thresholdpolicy hospital-at-home --type merge --patch '{"spec": {"channels": {"dev": {"threshold": {"max": 0.98}}}}}' &>/dev/null
kubectl wait thresholdpolicy/hospital-at-home --for=condition=Ready >/dev/null
changed=$(kubectl get thresholdpolicy hospital-at-home --output 'jsonpath={.status.digest}')
[[ $changed != "$digest" ]] || fail "a change of the resource was not put in force"
await "the monitor is judged by the changed policy" has_digest "$changed"

stop_requests 10

kubectl delete thresholdpolicy hospital-at-home >/dev/null
rm --recursive "$folder"
remove_everything
