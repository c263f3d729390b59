#!/usr/bin/env bash
# Runs Argo CD's API server and repo server on loopback until it is signalled. Tests compare renders with theirs.
#
#   argocd.sh FOLDER API_PORT REPO_PORT REDIS_PORT METRICS_PORT REPO_METRICS_PORT UNUSED_PORT [CONTROLLER_METRICS_PORT]
#
# KUBECONFIG names the API server to use, such as that of control-plane.sh. FOLDER/ready appears when Argo CD answers.
# It has no authentication, takes Applications in the namespaces argocd and team, and reads only file:// repositories.
#
# With the last port, the application controller runs too. It opens that port on every address, and has no flag against
# that. So give it only inside the sealed network of scripts/e2e.sh.
set -euo pipefail
cd "$1"
api_port=$2 repo_port=$3 redis_port=$4 metrics_port=$5 repo_metrics_port=$6
mkdir -p home tmp ssh tls

servers=()
trap 'kill -KILL "${servers[@]}" 2>/dev/null; wait 2>/dev/null' EXIT
trap 'exit 0' INT TERM

# await COMMAND...: repeats it until it succeeds.
await() {
  until "$@" >/dev/null 2>&1; do
    if ((SECONDS > 110)); then
      echo "gave up on: $*" >&2
      tail -n 15 ./*.log >&2
      exit 1
    fi
    sleep 0.2
  done
}

redis-server --bind 127.0.0.1 --port "$redis_port" --save '' --dir tmp >redis.log &
servers+=($!)

for kind in Application ApplicationSet AppProject; do
  plural=$(tr '[:upper:]' '[:lower:]' <<<"$kind")s
  kubectl create -f - >/dev/null <<YAML
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: $plural.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: $kind, plural: $plural}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
YAML
done
await kubectl get appprojects,applications,applicationsets
kubectl create -f - >/dev/null <<YAML
apiVersion: v1
kind: List
items:
  - {apiVersion: v1, kind: Namespace, metadata: {name: argocd}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: team}}
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: argocd-cm, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}
    data: {kustomize.buildOptions: --enable-helm}
  - apiVersion: v1
    kind: Secret
    metadata: {name: argocd-secret, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}
  - apiVersion: argoproj.io/v1alpha1
    kind: AppProject
    metadata: {name: default, namespace: argocd}
    spec:
      sourceNamespaces: [team]
      sourceRepos: ["*"]
      destinations: [{server: "*", namespace: "*"}]
      clusterResourceWhitelist: [{group: samd.tirosh.ai, kind: ThresholdPolicy}]
YAML

# Nothing leaves the machine: git may only read files, and the proxy and Dex are at a port where nothing listens.
nowhere=127.0.0.1:$7
export HOME=$PWD/home TMPDIR=$PWD/tmp GIT_ALLOW_PROTOCOL=file
export HTTP_PROXY=http://$nowhere HTTPS_PROXY=http://$nowhere NO_PROXY=127.0.0.1,localhost
export ARGOCD_GPG_ENABLED=false ARGOCD_FAKE_IN_CLUSTER=true ARGOCD_SSH_DATA_PATH=$PWD/ssh ARGOCD_TLS_DATA_PATH=$PWD/tls
common=(--address 127.0.0.1 --metrics-address 127.0.0.1 --redis "127.0.0.1:$redis_port" --loglevel warn)

ARGOCD_BINARY_NAME=argocd-repo-server argocd "${common[@]}" --port "$repo_port" --metrics-port "$repo_metrics_port" \
  --disable-tls >repo-server.log 2>&1 &
servers+=($!)
ARGOCD_BINARY_NAME=argocd-server argocd "${common[@]}" --port "$api_port" --metrics-port "$metrics_port" \
  --kubeconfig "$KUBECONFIG" --namespace argocd --application-namespaces team \
  --repo-server "127.0.0.1:$repo_port" --repo-server-plaintext --dex-server "$nowhere" \
  --insecure --disable-auth >server.log 2>&1 &
servers+=($!)

await curl --fail --silent "http://127.0.0.1:$api_port/api/v1/applications"
if [[ -n ${8:-} ]]; then
  ARGOCD_BINARY_NAME=argocd-application-controller argocd --kubeconfig "$KUBECONFIG" --namespace argocd --loglevel warn \
    --redis "127.0.0.1:$redis_port" --repo-server "127.0.0.1:$repo_port" --repo-server-plaintext \
    --commit-server "$nowhere" --metrics-port "$8" >controller.log 2>&1 &
  servers+=($!)
fi
touch ready
wait
