#!/usr/bin/env bash
# Runs etcd and kube-apiserver on loopback until it is signalled.
#
#   control-plane.sh FOLDER API_PORT ETCD_PORT ETCD_PEER_PORT
#
# FOLDER/kubeconfig appears when the API server is ready. FOLDER also gets token and audit.log, and ca.crt and
# ca.key, which can sign client certificates. SIGUSR1, to the process in FOLDER/pid, kills the API server and starts another.
set -euo pipefail
cd "$1"
api_port=$2 etcd=http://127.0.0.1:$3 peer=http://127.0.0.1:$4
unset HTTPS_PROXY https_proxy HTTP_PROXY http_proxy

servers=()
trap 'kill -KILL "${servers[@]}" 2>/dev/null; wait 2>/dev/null' EXIT
trap 'exit 0' INT TERM

# certificate NAME [openssl options]
certificate() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 \
    -subj "/CN=$1" -keyout "$1.key" -out "$1.crt" "${@:2}" 2>>openssl.log
}
certificate ca
certificate accounts
certificate server -CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1
openssl rand -hex 16 >token
echo "$(<token),admin,admin,system:masters" >tokens.csv
cat >audit-policy.yaml <<YAML
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - {level: None, users: [system:apiserver]}
  - {level: Metadata}
YAML

etcd --data-dir=etcd --listen-client-urls="$etcd" --advertise-client-urls="$etcd" --listen-peer-urls="$peer" \
  --initial-advertise-peer-urls="$peer" --initial-cluster="default=$peer" >etcd.log 2>&1 &
servers+=($!)

cat >kubeconfig.pending <<YAML
apiVersion: v1
kind: Config
current-context: local
contexts: [{name: local, context: {cluster: local, user: admin}}]
clusters: [{name: local, cluster: {server: "https://127.0.0.1:$api_port", certificate-authority: ca.crt}}]
users: [{name: admin, user: {token: "$(<token)"}}]
YAML
chmod 600 kubeconfig.pending
answers() { kubectl --kubeconfig=kubeconfig.pending get --raw "$1" >/dev/null 2>&1; }

start_api_server() {
  kube-apiserver --etcd-servers="$etcd" --secure-port="$api_port" --bind-address=127.0.0.1 \
    --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --service-cluster-ip-range=10.0.0.0/24 \
    --tls-cert-file=server.crt --tls-private-key-file=server.key \
    --token-auth-file=tokens.csv --client-ca-file=ca.crt --authorization-mode=RBAC --service-account-issuer=https://127.0.0.1 \
    --service-account-key-file=accounts.crt --service-account-signing-key-file=accounts.key \
    --audit-policy-file=audit-policy.yaml --audit-log-path=audit.log >>kube-apiserver.log 2>&1 &
  servers[1]=$!
  until answers /readyz && answers /api/v1/namespaces/default; do
    if ((SECONDS > 120)) || ! kill -0 "${servers[0]}" || ! kill -0 "${servers[1]}"; then
      tail -n 15 etcd.log kube-apiserver.log >&2
      exit 1
    fi
    # Each start of kubectl takes CPU that the server needs.
    sleep 1
  done
  cp kubeconfig.pending kubeconfig.ready
  mv kubeconfig.ready kubeconfig
}

restarts=0
trap 'restarts=1' USR1
echo $$ >pid
start_api_server
# A signal ends the wait.
until wait; do
  ((restarts)) || exit 1
  restarts=0
  kill -KILL "${servers[1]}"
  wait "${servers[1]}" 2>/dev/null || true
  SECONDS=0
  start_api_server
done
