# shellcheck shell=bash
# Sourced by each scenario, which runs inside the node, at the top of the repository.
# A scenario starts with no riskgate and no monitors, and leaves none.
set -euo pipefail

logs=$NODE_STATE/log/$(basename "$0" .sh)
# A line of JSON for every version of every monitor, so that a status that lasted a moment is seen too.
statuses=$logs-statuses.jsonl
background=()

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

stop_background() {
  if ((${#background[@]} > 0)); then
    kill "${background[@]}" 2>/dev/null || true
  fi
  background=()
}

on_exit() {
  local status=$?
  stop_background
  if ((status != 0)); then
    kubectl get pods,riskmonitors --all-namespaces >&2 || true
    kubectl logs --namespace riskgate --selector app.kubernetes.io/name=riskgate --prefix --tail=-1 >"$logs-riskgate.log" || true
    echo "See $logs-*" >&2
  fi
}
trap on_exit EXIT

# await WHAT COMMAND...: repeats a command until it succeeds. The limit only turns a hang into a failure.
await() {
  local deadline=$((SECONDS + 180))
  until "${@:2}" &>"$logs-last-attempt.log"; do
    ((SECONDS < deadline)) || fail "gave up waiting until $1: $(tail -n 5 "$logs-last-attempt.log")"
    sleep 0.3
  done
}

# install_chart CHART IMAGE_TAG [helm options]: installs or upgrades, as docs/install.md does.
install_chart() {
  helm upgrade --install riskgate "$1" --namespace riskgate --wait --timeout 3m \
    --set "image.repository=node.test/riskgate,image.tag=$2" "${@:3}" >/dev/null
  await "the webhook answers" refuses_a_forbidden_monitor
}

refuses_a_forbidden_monitor() {
  local answer
  answer=$(kubectl apply --dry-run=server -f examples/demo/forbidden.yaml 2>&1) && return 1
  echo "$answer"
  [[ $answer == *threshold-range* ]]
}

remove_everything() {
  stop_background
  kubectl delete riskmonitors --all >/dev/null
  kubectl delete deployments,services --selector stand-in >/dev/null
  helm uninstall riskgate --namespace riskgate >/dev/null
  kubectl delete -f deploy/crd.yaml >/dev/null
  await "riskgate's pods are gone" has_pods ""
}

# has_pods TAGS: whether riskgate's pods, terminating ones too, have exactly these image tags.
has_pods() {
  local tags
  tags=$(kubectl get pods --namespace riskgate --output json |
    jq --raw-output '[.items[].spec.containers[0].image | split(":")[1]] | join(" ")')
  echo "the pods have the tags: $tags"
  [[ $tags == "$1" ]]
}

record_statuses() {
  : >"$statuses"
  watch_monitors >>"$statuses" 2>"$logs-watch.log" &
  background+=($!)
}

# The API server ends a watch when the CRD changes, as it does in an upgrade, so this starts another.
watch_monitors() {
  while true; do
    kubectl get riskmonitors --watch --output json | jq --compact-output --unbuffered '
      (.status.conditions // [] | map(select(.type == "Ready"))[0]) as $ready | {
        name: .metadata.name,
        revision: .spec.sourceRevision,
        current: (.status.observedGeneration == .metadata.generation),
        ready: $ready.status,
        reason: $ready.reason,
        action: .status.action,
        drifts: .status.drifts,
        applied: .status.lastAppliedSourceRevision
      }' || sleep 1
  done
}

# latest_is MONITOR JQ_CONDITION: whether the monitor's status is of its present spec, and meets the condition.
latest_is() {
  jq --slurp --exit-status --compact-output --arg name "$1" \
    "map(select(.name == \$name))[-1] | ., (.current and ($2))" "$statuses"
}

# never WHAT JQ_CONDITION: fails if any version of any monitor met the condition.
never() {
  local found
  found=$(jq --compact-output "select($2)" "$statuses")
  [[ -z $found ]] || fail "$1:"$'\n'"$found"
}

# runtime NAME IMAGE_TAG: a Deployment of the stand-in runtime, and the Service that its version URL names.
runtime() {
  cat <<YAML
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: $1
  labels: {stand-in: runtime}
  annotations: {samd.tirosh.ai/version-url: "http://$1:8080/version"}
spec:
  selector:
    matchLabels: {app: $1}
  template:
    metadata:
      labels: {app: $1}
    spec:
      containers:
        - name: api
          image: node.test/runtime:$2
          readinessProbe:
            httpGet: {path: /version, port: 8080}
            periodSeconds: 1
            timeoutSeconds: 5
---
apiVersion: v1
kind: Service
metadata:
  name: $1
  labels: {stand-in: runtime}
spec:
  selector: {app: $1}
  ports: [{port: 8080}]
YAML
}

# monitor NAME IMAGE_TAG REVISION: it always desires model-2, which only the image tagged `right` serves.
monitor() {
  cat <<YAML
---
apiVersion: samd.tirosh.ai/v1alpha1
kind: RiskMonitor
metadata:
  name: $1
spec:
  siteId: $1
  rolloutChannel: dev
  desiredModelVersion: model-2
  desiredImageTag: $2
  desiredPolicyVersion: policy-1
  desiredPreprocessingVersion: prep-1
  highRiskThreshold: 0.8
  sourceRevision: $3
YAML
}

# Applies standard input. The warnings, which predict drift, go to a log.
apply() {
  kubectl apply -f - &>>"$logs-apply.log" || fail "kubectl apply: $(tail -n 5 "$logs-apply.log")"
}

# start_requests FUNCTION: runs it in the background. It must go on writing a line for each answer: "ok", or what was wrong.
start_requests() {
  "$1" >"$logs-answers.log" &
  sender=$!
  background+=("$sender")
}

# stop_requests LEAST: fails if an answer was wrong, or if there were fewer than that many.
stop_requests() {
  local count
  kill "$sender" || fail "the requests stopped early"
  if grep --invert-match --line-regexp ok "$logs-answers.log" >&2; then
    fail "those requests failed"
  fi
  count=$(wc --lines <"$logs-answers.log")
  ((count >= $1)) || fail "there were only $count answers"
  echo "All $count answers were right"
}
