about: Whether a newName in spec.images keeps the kustomization's newTag depends on the version of Flux.
expect:
  exit: 2
  says: each set a part of the image risk-api
base:
  k/m.yaml: |
    apiVersion: samd.tirosh.ai/v1alpha1
    kind: RiskMonitor
    metadata:
      name: seoul
      namespace: risk
    spec:
      desiredImageTag: "1.4.2"
      desiredModelVersion: risk-24h-1.4.0
      desiredPolicyVersion: policy-0.3.0
      desiredPreprocessingVersion: preprocessor-0.1.0
      highRiskThreshold: 0.82
      rolloutChannel: prod
      siteId: seoul-01
  k/d.yaml: |
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: seoul, namespace: risk}
    spec:
      selector: {matchLabels: {app: seoul}}
      template:
        metadata: {labels: {app: seoul}}
        spec:
          containers:
          - {name: api, image: "risk-api:1.4.2"}
  k/kustomization.yaml: |
    resources: [m.yaml, d.yaml]
    images:
    - {name: risk-api, newTag: "1.4.2"}
  root.yaml: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata:
      name: a
      namespace: flux-system
    spec:
      interval: 10m
      prune: true
      path: ./k
      sourceRef:
        kind: GitRepository
        name: flux-system
      images:
      - name: risk-api
        newName: mirror.example/risk-api
head:
  k/kustomization.yaml: |
    resources: [m.yaml, d.yaml]
    images:
    - {name: risk-api, newTag: "9.9.9"}
