# One site. A stopped monitor is not Ready, so without healthCheckExprs a stop would fail the upgrade, and
# remediation would start the site again. A HelmRelease reads only its own. It needs Flux 2.8 or later.
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: seoul
  namespace: seoul
spec:
  interval: 10m
  chart:
    spec:
      chart: ./examples/gitops/runtime
      reconcileStrategy: Revision
      sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}
      valuesFiles:
        - ./examples/gitops/runtime/values.yaml
        - ./examples/gitops/values/base.yaml
        - ./examples/gitops/values/env/prod.yaml
        - ./examples/gitops/values/sites/seoul.yaml
  waitStrategy: {name: poller}
  healthCheckExprs:
    - apiVersion: samd.tirosh.ai/v1alpha1
      kind: RiskMonitor
      failed: >-
        status.conditions.exists(c, c.reason == 'Recalled' && status.action != 'wait-for-rollout') ||
        (status.conditions.exists(c, c.reason in ['RolloutStalled', 'HealthCheckFailed']) &&
        !status.conditions.exists(c, c.reason == 'ScaledToZero'))
      current: >-
        status.conditions.exists(c, c.type == 'Ready' && (c.status == 'True' || c.reason == 'ScaledToZero'))
