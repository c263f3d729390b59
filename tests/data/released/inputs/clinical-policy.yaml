# Recalls, waves, operating points, protection and custom rules. The numbers are made up.
apiVersion: samd.tirosh.ai/v1alpha1
kind: ThresholdPolicy
metadata:
  name: hospital-at-home
spec:
  channels:
    staging:
      threshold: {min: 0.70, max: 0.95}
    prod:
      threshold: {min: 0.75, max: 0.90}
      maxStep: {up: 0.05, down: 0.05}
      requireRelease: true
      protect: true
      minSensitivity: 0.50
  sites:
    seoul-01: {}
    busan-02:
      maxAlertsPer100PatientDays: 7
    daegu-03: {}
  releases:
    - name: R-12
      modelVersion: risk-24h-1.4.0
      preprocessingVersions: [preprocessor-0.1.0]
      imageTags: ["1.4.2", "1.4.3"]
      operatingPoints:
        outcome: Deterioration within 24 h
        source: VAL-14
        rows:
          - {threshold: 0.75, sensitivity: 0.70, ppv: 0.15, alertsPer100PatientDays: 8.3}
          - {threshold: 0.80, sensitivity: 0.62, ppv: 0.18, alertsPer100PatientDays: 6.1}
          - {threshold: 0.85, sensitivity: 0.55, ppv: 0.22, alertsPer100PatientDays: 4.4}
          - {threshold: 0.90, sensitivity: 0.41, ppv: 0.30, alertsPer100PatientDays: 2.4}
    - name: R-13
      modelVersion: risk-24h-2.0.0
      preprocessingVersions: [preprocessor-0.1.0]
      imageTags: ["2.0.0"]
      sites: [seoul-01]
      operatingPoints:
        outcome: Deterioration within 24 h
        rows:
          - {threshold: 0.75, sensitivity: 0.74}
          - {threshold: 0.90, sensitivity: 0.52}
  recalls:
    - name: CAPA-71
      reason: Under-scores patients with missing oximetry
      modelVersions: [risk-24h-1.3.0]
  rules:
    - id: two-replicas
      channels: [prod]
      expression: object.spec.?desiredReplicas.orValue(2) != 1
      message: prod runs on at least two replicas
      field: spec.desiredReplicas
    - id: weekend-freeze
      channels: [prod]
      expression: "!change.clinical || oldRecalled || !(now.getDayOfWeek('Asia/Seoul') in [0, 6])"
      message: no clinical change at the weekend, except to leave a recall
  exceptions:
    - rules: [custom/two-replicas]
      site: daegu-03
      reason: One node until the move
      approvedBy: clinical-safety
      expires: 2027-06-30
