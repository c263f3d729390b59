about: A monitor that goes to another cluster is created there, which its recalled model forbids.
expect:
  exit: 1
  says: release-recalled
base:
  k/m.yaml: |
    apiVersion: samd.tirosh.ai/v1alpha1
    kind: RiskMonitor
    metadata:
      name: seoul
      namespace: risk
    spec:
      desiredImageTag: "1.4.2"
      desiredModelVersion: risk-24h-1.3.0
      desiredPolicyVersion: policy-0.3.0
      desiredPreprocessingVersion: preprocessor-0.1.0
      highRiskThreshold: 0.82
      rolloutChannel: prod
      siteId: seoul-01
  app.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      name: seoul
      namespace: argocd
    spec:
      project: default
      destination:
        server: https://old.example
        namespace: risk
      source:
        repoURL: https://git.example/cd.git
        targetRevision: HEAD
        path: k
head:
  app.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      name: seoul
      namespace: argocd
    spec:
      project: default
      destination:
        server: https://new.example
        namespace: risk
      source:
        repoURL: https://git.example/cd.git
        targetRevision: HEAD
        path: k
