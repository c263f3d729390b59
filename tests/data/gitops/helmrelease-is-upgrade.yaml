about: The release exists, so a monitor behind .Release.IsUpgrade is deployed.
expect:
  exit: 1
  says: threshold-range
base:
  chart/Chart.yaml: |
    apiVersion: v2
    name: c
    version: 0.1.0
  chart/values.yaml: |
    t: 0.82
  chart/templates/m.yaml: |
    {{- if .Release.IsUpgrade }}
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
      highRiskThreshold: {{ .Values.t }}
      rolloutChannel: prod
      siteId: seoul-01
    {{- end }}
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
      values:
        t: 0.82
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
      values:
        t: 0.95
