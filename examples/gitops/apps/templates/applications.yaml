{{- range .Values.sites }}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: {{ .name }}
  annotations:
    # Argo CD dry-runs each changed object first, so one refusal holds back the whole site.
    argocd.argoproj.io/compare-options: ServerSideDiff=true
spec:
  project: default
  source:
    repoURL: https://git.example/hospital/cd.git
    path: examples/gitops/runtime
    helm:
      valueFiles:
        - ../values/base.yaml
        - ../values/env/{{ .environment }}.yaml
        - ../values/sites/{{ .name }}.yaml
  destination:
    name: in-cluster
    namespace: {{ .name }}
{{- end }}
