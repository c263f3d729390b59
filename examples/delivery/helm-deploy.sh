#!/usr/bin/env bash
# Installs or upgrades a site, unless the API server would refuse any of its objects.
#
#   helm-deploy.sh NAMESPACE RELEASE CHART [HELM FLAGS...]
#
# Helm's own --dry-run=server asks no webhook. Do not add --rollback-on-failure or --atomic: they wait for the monitor
# to be Ready, which a stopped one never is, and so would undo a stop.
set -euo pipefail
namespace=$1
shift

helm template --namespace "$namespace" "$@" |
  kubectl apply --namespace "$namespace" --server-side --field-manager helm --force-conflicts --dry-run=server -f -
helm upgrade --install --namespace "$namespace" "$@"
