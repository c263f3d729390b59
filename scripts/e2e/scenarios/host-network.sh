#!/usr/bin/env bash
# On the node's own network and on other ports, the webhook still answers and still reaches Services by name.
source scripts/e2e/lib.sh

kubectl apply -f deploy/namespace.yaml >/dev/null
kubectl label namespace riskgate --overwrite pod-security.kubernetes.io/{enforce,warn}=privileged >/dev/null
install_chart deploy/chart current --set hostNetwork=true,replicas=1,ports.webhook=18443,ports.admin=19090
curl --silent --show-error --fail --output /dev/null http://127.0.0.1:19090/readyz || fail "the node's port does not answer"

record_statuses
{
  runtime ward right
  monitor ward right first
} | apply
await "the version URL has answered" latest_is ward '.ready == "True"'
remove_everything
