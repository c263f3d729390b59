about: Later values contest a targetPath, also one with an escaped dot.
expect:
  exit: 2
  says: both a targetPath and other values set claims
base:
  chart/Chart.yaml: |
    apiVersion: v2
    name: c
    version: 0.1.0
  chart/values.yaml: |
    claims: {}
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
      highRiskThreshold: {{ index .Values.claims "samd.tirosh.ai/high-risk-threshold" }}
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
      valuesFrom:
      - kind: ConfigMap
        name: fleet
        valuesKey: t
        targetPath: claims.samd\.tirosh\.ai/high-risk-threshold
      - kind: ConfigMap
        name: site
  k/fleet.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: fleet
      namespace: flux-system
    data:
      t: '0.82'
  k/site.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: site
      namespace: flux-system
    data:
      values.yaml: 'claims: {}

        '
head:
  k/site.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: site
      namespace: flux-system
    data:
      values.yaml: "claims:\n  samd.tirosh.ai/high-risk-threshold: 0.95\n"
