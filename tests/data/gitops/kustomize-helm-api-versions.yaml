about: --api-versions reaches a chart that kustomize inflates.
flags:
- --kustomize-options=--enable-helm
- --api-versions=ward.example/v1
expect:
  exit: 1
  says: threshold-range
base:
  k/charts/c/Chart.yaml: |
    apiVersion: v2
    name: c
    version: 0.1.0
  k/charts/c/values.yaml: |
    t: 0.82
  k/charts/c/templates/m.yaml: |
    {{- if .Capabilities.APIVersions.Has "ward.example/v1" }}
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
  k/kustomization.yaml: |
    helmGlobals:
      chartHome: charts
    helmCharts:
    - name: c
      releaseName: r
      valuesInline:
        t: 0.82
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
        path: k
head:
  k/kustomization.yaml: |
    helmGlobals:
      chartHome: charts
    helmCharts:
    - name: c
      releaseName: r
      valuesInline:
        t: 0.95
