about: The value that this change removes stays in the release, and so does the recalled model.
expect:
  exit: 2
  says: not rendered, as upgrade\.preserveValues
base:
  chart/Chart.yaml: |
    apiVersion: v2
    name: c
    version: 0.1.0
  chart/values.yaml: |
    model: risk-24h-1.4.0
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
          reconcileStrategy: Revision
      upgrade:
        preserveValues: true
      values:
        model: risk-24h-1.3.0
head:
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
          reconcileStrategy: Revision
      upgrade:
        preserveValues: true
