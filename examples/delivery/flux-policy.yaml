# The policy has a Kustomization of its own, which depends on no site. So no site's refusal can hold back a recall.
# Each site has one too, as in ../health/flux-kustomization.yaml, or a HelmRelease, as in flux-helmrelease.yaml.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: policy
  namespace: flux-system
spec:
  interval: 1m
  path: ./policy
  prune: false
  sourceRef: {kind: GitRepository, name: flux-system}
  wait: true
