about: Helm leaves this monitor in the cluster, so no delete is judged.
expect:
  exit: 0
  says: 'stays in the cluster because of helm\.sh/resource-policy: keep'
  never: is removed by this change
base:
  root.yaml: |
    apiVersion: kustomize.toolkit.fluxcd.io/v1
    kind: Kustomization
    metadata: {name: wards, namespace: flux-system}
    spec:
      interval: 10m
      prune: true
      path: ./k
      sourceRef: {kind: GitRepository, name: flux-system}
  k/release.yaml: |
    apiVersion: helm.toolkit.fluxcd.io/v2
    kind: HelmRelease
    metadata: {name: ward, namespace: risk}
    spec:
      interval: 10m
      chart:
        spec:
          chart: ./chart
          reconcileStrategy: Revision
          sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
  chart/Chart.yaml: |
    apiVersion: v2
    name: ward
    version: 0.1.0
  chart/values.yaml: |
    tag: 1.4.2
    threshold: 0.8
  chart/templates/monitor.yaml: |
    apiVersion: samd.tirosh.ai/v1alpha1
    kind: RiskMonitor
    metadata:
      name: ward
      namespace: risk
      annotations: {helm.sh/resource-policy: keep}
    spec:
      siteId: seoul-01
      rolloutChannel: prod
      desiredModelVersion: risk-24h-1.4.0
      desiredImageTag: "{{ .Values.tag }}"
      desiredPolicyVersion: p1
      desiredPreprocessingVersion: preprocessor-0.1.0
      highRiskThreshold: {{ .Values.threshold }}
  chart/templates/account.yaml: |
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: ward
head:
  chart/templates/monitor.yaml: null
