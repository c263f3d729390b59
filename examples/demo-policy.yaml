# The policy of `riskgate serve --demo`. Its numbers are placeholders, not clinical guidance.
apiVersion: samd.tirosh.ai/v1alpha1
kind: ThresholdPolicy
metadata:
  name: demo
spec:
  channels:
    dev:
      threshold: {min: 0.50, max: 0.99}
    staging:
      threshold: {min: 0.70, max: 0.95}
      maxStep: {up: 0.10, down: 0.10}
    prod:
      threshold: {min: 0.75, max: 0.90}
      maxStep: {up: 0.05, down: 0.05}
      requirePolicyVersionChange: true
      forbidImageTags: [latest]
