about: Whether the values of a matrix's second generator see the first's parameters depends on the version of Argo CD.
expect:
  exit: 2
  says: values\.t of the second generator of its matrix reads a parameter of the first
base:
  chart/Chart.yaml: |
    apiVersion: v2
    name: c
    version: 0.1.0
  chart/values.yaml: |
    t: 0.82
  chart/templates/m.yaml: |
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
  set.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata:
      name: sites
      namespace: argocd
    spec:
      goTemplate: true
      generators:
      - matrix:
          generators:
          - list:
              elements:
              - site: seoul
                threshold: '0.82'
          - git:
              repoURL: https://git.example/cd.git
              revision: HEAD
              directories:
              - path: chart
              values:
                t: '{{ .threshold | default "0.82" }}'
      template:
        metadata:
          name: '{{ .site }}'
        spec:
          project: default
          destination:
            server: https://kubernetes.default.svc
            namespace: risk
          source:
            repoURL: https://git.example/cd.git
            targetRevision: HEAD
            path: '{{ .path.path }}'
            helm:
              values: 't: {{ .values.t }}'
head:
  set.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: ApplicationSet
    metadata:
      name: sites
      namespace: argocd
    spec:
      goTemplate: true
      generators:
      - matrix:
          generators:
          - list:
              elements:
              - site: seoul
                threshold: '0.95'
          - git:
              repoURL: https://git.example/cd.git
              revision: HEAD
              directories:
              - path: chart
              values:
                t: '{{ .threshold | default "0.82" }}'
      template:
        metadata:
          name: '{{ .site }}'
        spec:
          project: default
          destination:
            server: https://kubernetes.default.svc
            namespace: risk
          source:
            repoURL: https://git.example/cd.git
            targetRevision: HEAD
            path: '{{ .path.path }}'
            helm:
              values: 't: {{ .values.t }}'
