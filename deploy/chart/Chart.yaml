apiVersion: v2
name: riskgate
description: Admission webhook and controller that check RiskMonitors against a threshold policy and report their drift
type: application
version: 0.3.0
appVersion: 0.3.0
# matchConditions became stable in 1.30.
kubeVersion: ">=1.30.0-0"
