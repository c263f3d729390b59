about: A root whose new parent is not rendered may still be deployed, so it is not called removed.
expect:
  exit: 2
  says: it may now come from argocd/wards, which did not render
  never: ': removed$|removed RiskMonitor'
base:
  wards/seoul.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: seoul}
    spec:
      project: default
      source: {repoURL: "https://git.example/cd.git", path: sites/seoul, targetRevision: HEAD}
      destination: {server: "https://kubernetes.default.svc", namespace: argocd}
  sites/seoul/monitor.yaml: |
    apiVersion: samd.tirosh.ai/v1alpha1
    kind: RiskMonitor
    metadata:
      name: ward
      namespace: risk
    spec:
      siteId: seoul-01
      rolloutChannel: prod
      desiredModelVersion: risk-24h-1.4.0
      desiredImageTag: "1.4.2"
      desiredPolicyVersion: p1
      desiredPreprocessingVersion: preprocessor-0.1.0
      highRiskThreshold: 0.8
  boot/kustomization.yaml: |
    namespace: argocd
    resources: [tools.yaml]
    patches:
      - target: {kind: Application}
        patch: '[{"op": "replace", "path": "/spec/project", "value": "wards"}]'
  boot/tools.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: tools}
    spec:
      project: default
      source: {repoURL: "https://git.example/cd.git", path: tools, targetRevision: HEAD}
      destination: {server: "https://kubernetes.default.svc", namespace: argocd}
  tools/account.yaml: |
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: ward
head:
  boot/wards.yaml: |
    apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata: {name: wards}
    spec:
      project: default
      source: {repoURL: "https://git.example/cd.git", path: wards, targetRevision: HEAD}
      destination: {server: "https://kubernetes.default.svc", namespace: argocd}
  boot/kustomization.yaml: |
    namespace: argocd
    resources: [tools.yaml, wards.yaml]
    patches:
      - target: {kind: Application}
        patch: '[{"op": "replace", "path": "/spec/project", "value": "wards"}]'
