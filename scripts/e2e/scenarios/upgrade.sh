#!/usr/bin/env bash
# An upgrade from the released chart and binary, a return to that binary, an upgrade again, and a rollback of the chart,
# while monitors are being written. No request may fail, no status may be lost, and only the last step may erase a history.
source scripts/e2e/lib.sh

# Asks the API server, again and again, to admit a good monitor and a forbidden one. Writes a line for each answer.
send_requests() {
  local server good forbidden
  server=$(kubectl config view --output 'jsonpath={.clusters[0].cluster.server}')
  good=$(monitor request right none)
  forbidden=${good/highRiskThreshold: 0.8/highRiskThreshold: 0.1}
  while true; do
    expect "$server" "$good" 201 '"kind":"RiskMonitor"'
    expect "$server" "$forbidden" 422 threshold-range
    sleep 0.05
  done
}

# expect SERVER MANIFEST STATUS TEXT
expect() {
  local answer
  answer=$(curl --silent --show-error --max-time 30 --cacert "$NODE_STATE/ca.crt" --write-out ' %{http_code}' \
    --header @<(echo "Authorization: Bearer $(<"$NODE_STATE/token")") --header 'Content-Type: application/yaml' \
    --data-binary "$2" "$1/apis/samd.tirosh.ai/v1alpha1/namespaces/default/riskmonitors?dryRun=All&pretty=false" 2>&1) || true
  if [[ $answer == *"$4"*" $3" ]]; then
    echo ok
  else
    echo "expected $3 and $4, got: ${answer//$'\n'/ }"
  fi
}

# settle IMAGE_TAG REVISION: waits until only that version runs and writes status, and checks that the statuses are as they were.
settle() {
  await "only $1 pods are left" has_pods "$1 $1"
  monitor steady right "$2" | apply
  await "the $1 controller writes status" latest_is steady ".ready == \"True\" and .applied == \"$2\""
  await "the drifting monitor has its status" latest_is drifting ".ready == \"False\" and .drifts == $drifts"
}

# The steady monitor's periods, each as its start, model and revision.
periods() {
  kubectl get riskmonitor steady --output json |
    jq --compact-output --exit-status '.status.history // empty | map([.from, .running.modelVersion, .sourceRevision])'
}

expect_periods() {
  local now
  now=$(periods) || fail "the history is gone $2"
  [[ $now == "$1" ]] || fail "the history was $1, and $2 it is $now"
}

kubectl apply -f deploy/namespace.yaml >/dev/null
install_chart "$RELEASED_CHART" released
record_statuses
for name in steady drifting; do
  runtime "$name" right
  monitor "$name" right first
done | apply
await "the steady monitor is Ready" latest_is steady '.applied == "first"'
await "the other monitor is Ready" latest_is drifting '.applied == "first"'
# From here on, only the stored status knows that `first` was ever applied. No controller could work it out again.
monitor drifting never-rolled-out second | apply
await "the other monitor drifts" latest_is drifting '.revision == "second" and .action == "rollout-runtime"'
drifts=$(kubectl get riskmonitor drifting --output 'jsonpath={.status.drifts}')

start_requests send_requests

install_chart deploy/chart current
settle current upgraded
gained=$(periods) || fail "a monitor that the released version stored has gained no history"

install_chart deploy/chart released
settle released returned
expect_periods "$gained" "under the released binary"
install_chart deploy/chart current
settle current upgraded-again
expect_periods "$gained" "after the second upgrade"

helm rollback riskgate 1 --namespace riskgate --wait --timeout 3m >/dev/null
settle released rolled-back

stop_requests 50
never "a status was lost" '(.revision == "second" and .applied != "first") or (.revision != "first" and .ready == null)'
remove_everything
