about: Argo CD reads forcestring as forceString, so the value is text.
expect:
  exit: 0
  says: a\\":\\"9
head:
  chart/.argocd-source-a.yaml: |
    helm:
      parameters:
      - {name: a, value: "9", forcestring: true}
  chart/Chart.yaml: |
    apiVersion: v2
    name: c
    version: 0.1.0
  chart/templates/cm.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: v}
    data:
      v: {{ toJson .Values | quote }}
      r: {{ printf "%s/%s" .Release.Name .Release.Namespace | quote }}
  chart/values.yaml: |
    a: 1
    m: {x: 1, y: 2}
    l: [1, 2]
  root.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      name: a
      namespace: argocd
    spec:
      project: default
      source:
        repoURL: https://git.example/cd.git
        path: chart
        targetRevision: HEAD
      destination:
        server: https://kubernetes.default.svc
        namespace: risk
