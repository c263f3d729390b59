apiVersion: samd.tirosh.ai/v1alpha1
kind: RiskMonitor
metadata:
  name: seoul
  namespace: risk
spec:
  siteId: seoul-01
  rolloutChannel: staging
  desiredModelVersion: risk-24h-1.4.0
  desiredImageTag: "1.4.3"
  desiredPolicyVersion: policy-0.3.1
  desiredPreprocessingVersion: preprocessor-0.1.0
  highRiskThreshold: 0.82
