about: Post renderers do not get hooks, so a hook may have the name of a plain object.
expect:
  exit: 0
  says: ServiceAccount ward is rendered more than once
  never: already registered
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
      postRenderers:
        - kustomize:
            patches:
              - target: {kind: RiskMonitor}
                patch: '[{"op": "replace", "path": "/spec/highRiskThreshold", "value": 0.8}]'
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
  chart/templates/hook.yaml: |
    apiVersion: v1
    kind: ServiceAccount
    metadata:
      name: ward
      annotations: {helm.sh/hook: pre-install}
