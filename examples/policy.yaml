# yaml-language-server: $schema=../schemas/threshold-policy.v1.schema.json
# The numbers are placeholders, not clinical guidance.
apiVersion: samd.tirosh.ai/v1alpha1
kind: ThresholdPolicy
metadata:
  name: hospital-at-home
spec:
  channels:
    dev:
      enforcement: warn
      threshold: {min: 0.50, max: 0.99}
    staging:
      threshold: {min: 0.70, max: 0.95}
      maxStep: {up: 0.10, down: 0.10}
    prod:
      threshold: {min: 0.75, max: 0.90}
      maxStep: {up: 0.05, down: 0.05}
      requireRelease: true
      requirePolicyVersionChange: true
      forbidImageTags: [latest]
  sites:
    seoul-01: {}
    busan-02:
      threshold: {max: 0.86}
  releases:
    - name: R-11
      modelVersion: risk-24h-1.3.0
      recalled: Under-scores patients with missing oximetry (CAPA-71)
    - name: R-12
      modelVersion: risk-24h-1.4.0
      preprocessingVersions: [preprocessor-0.1.0]
      imageTags: ["1.4.2", "1.4.3"]
      evidence: VAL-14
