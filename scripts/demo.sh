#!/usr/bin/env bash
# Starts a real API server and riskgate on loopback, applies the examples with kubectl, and cleans up.
# RISKGATE names a binary to use instead of building one. DEMO_PORT is the first of three free ports.
set -euo pipefail
cd "$(dirname "$0")/.."
source scripts/tools.sh
provide_control_plane
if [[ -z ${RISKGATE:-} ]]; then
  cargo build --locked --quiet
  RISKGATE=${CARGO_TARGET_DIR:-target}/debug/riskgate
fi

work=$(mktemp -d)
children=()
trap 'kill "${children[@]}" 2>/dev/null; wait; rm -rf "$work"' EXIT
export KUBECONFIG=$work/kubeconfig KUBECACHEDIR=$work/cache

# Repeats a command until it succeeds.
await() {
  local deadline=$((SECONDS + 120))
  until "$@" >"$work/last" 2>&1; do
    if ((SECONDS > deadline)) || ! kill -0 "${children[-1]}" 2>/dev/null; then
      echo "error: gave up waiting for: $*" >&2
      tail "$work/last" "$work/riskgate.log" >&2
      exit 1
    fi
    sleep 0.2
  done
}

# show STATUS COMMAND...: prints a command and its output, and fails unless it exits with STATUS.
show() {
  local status=0
  echo "\$ ${*:2}"
  "${@:2}" 2>&1 || status=$?
  ((status == $1))
}

port=${DEMO_PORT:-$((20000 + RANDOM % 10000))}
scripts/control-plane.sh "$work" "$port" $((port + 1)) $((port + 2)) &
children+=($!)
await test -f "$KUBECONFIG"

# A site that ran before riskgate was installed.
await kubectl apply -f examples/demo/runtime.yaml
await kubectl patch -f examples/demo/runtime.yaml --subresource=status --type=merge \
  --patch '{"status": {"replicas": 2, "readyReplicas": 2, "availableReplicas": 2}}'

# The real manifests. No pod runs here, so the Service is pointed at this machine instead.
await kubectl apply -f deploy
await kubectl wait --for=condition=Established crd --all
"$RISKGATE" serve --live --controller --policy examples/policy.yaml --namespace riskgate --shutdown-delay 0 \
  --tls-secret riskgate-tls --tls-name riskgate.riskgate.svc --webhook-configuration riskgate \
  --listen 127.0.0.1:0 --admin-listen 127.0.0.1:0 2>"$work/riskgate.log" &
children+=($!)
await grep -q '"listening"' "$work/riskgate.log"
webhook_port=$(sed -n 's/.*"address":"127.0.0.1:\([0-9]*\)".*/\1/p' "$work/riskgate.log")
await kubectl patch service riskgate --namespace riskgate --patch '{"spec": {"type": "ExternalName", "externalName": "127.0.0.1"}}'
for entry in 0 3; do
  await kubectl patch validatingwebhookconfiguration riskgate --type=json \
    --patch "[{\"op\": \"replace\", \"path\": \"/webhooks/$entry/clientConfig/service/port\", \"value\": $webhook_port}]"
done
predicts() { kubectl apply --dry-run=server -f examples/demo/drifting.yaml 2>&1 | grep RuntimeDrift; }
await predicts

show 0 kubectl apply -f examples/demo/drifting.yaml
await kubectl wait --for=condition=Ready=False -f examples/demo/drifting.yaml
show 1 kubectl replace -f examples/demo/forbidden.yaml
show 0 kubectl apply -f examples/demo/in-sync.yaml
await kubectl wait --for=condition=Ready -f examples/demo/in-sync.yaml
show 1 kubectl set image deployment/seoul api=registry.example/risk-api:latest
show 0 kubectl get riskmonitors
