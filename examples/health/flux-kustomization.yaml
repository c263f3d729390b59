# Copy healthCheckExprs into each Kustomization that applies monitors. It needs Flux 2.5 or later.
# Give each site its own, since one refusal holds back all that a Kustomization applies.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: seoul
  namespace: flux-system
spec:
  interval: 10m
  path: ./sites/seoul
  prune: true
  sourceRef: {kind: GitRepository, name: flux-system}
  wait: true
  healthCheckExprs:
    - apiVersion: samd.tirosh.ai/v1alpha1
      kind: RiskMonitor
      failed: >-
        status.conditions.exists(c, c.reason == 'Recalled' && status.action != 'wait-for-rollout') ||
        (status.conditions.exists(c, c.reason in ['RolloutStalled', 'HealthCheckFailed']) &&
        !status.conditions.exists(c, c.reason == 'ScaledToZero'))
      current: >-
        status.conditions.exists(c, c.type == 'Ready' && (c.status == 'True' || c.reason == 'ScaledToZero'))
