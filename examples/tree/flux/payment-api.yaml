apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: payment-api
  namespace: flux-system
spec:
  interval: 10m
  prune: true
  path: ./payment-api
  sourceRef:
    kind: GitRepository
    name: flux-system
  dependsOn:
    - name: infra
