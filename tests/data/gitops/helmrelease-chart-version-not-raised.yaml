about: The chart's version stays, so Flux never deploys this move off a recalled model.
expect:
  exit: 2
  says: Flux will not deploy the edit to its monitor.*reconcileStrategy
base:
  chart/Chart.yaml: |
    apiVersion: v2
    name: c
    version: 0.1.0
  chart/values.yaml: |
    model: risk-24h-1.3.0
  chart/templates/m.yaml: |
    apiVersion: samd.tirosh.ai/v1alpha1
    kind: RiskMonitor
    metadata:
      name: seoul
      namespace: risk
    spec:
      desiredImageTag: "1.4.2"
      desiredModelVersion: {{ .Values.model }}
      desiredPolicyVersion: policy-0.3.0
      desiredPreprocessingVersion: preprocessor-0.1.0
      highRiskThreshold: 0.82
      rolloutChannel: prod
      siteId: seoul-01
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
  k/hr.yaml: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata:
      name: r
      namespace: flux-system
    spec:
      interval: 10m
      chart:
        spec:
          chart: ./chart
          sourceRef:
            kind: GitRepository
            name: flux-system
head:
  chart/values.yaml: |
    model: risk-24h-1.4.0
