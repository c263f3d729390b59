about: The chart asks for riskgate's API, which every cluster with monitors serves.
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
    {{- if .Capabilities.APIVersions.Has "samd.tirosh.ai/v1alpha1" }}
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
  app.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      name: seoul
      namespace: argocd
    spec:
      project: default
      destination:
        server: https://kubernetes.default.svc
        namespace: risk
      source:
        repoURL: https://git.example/cd.git
        targetRevision: HEAD
        path: chart
head:
  chart/values.yaml: |
    t: 0.95
