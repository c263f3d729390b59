# yaml-language-server: $schema=../../../schemas/threshold-policy.v1.schema.json
# The demo fleet's policy, with the recall CAPA-90 added.
# The sites and the numbers are made up, and are not clinical guidance.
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
      requireRelease: true
  sites:
    busan-01: {}
    busan-02: {threshold: {max: 0.86}}
    daegu-01: {}
    daejeon-01: {}
    gwangju-01: {}
    incheon-01: {}
    jeju-01: {}
    pilot: {}
    sejong-01: {inactive: It has no patients yet}
    seoul-01: {}
    seoul-02: {}
    suwon-01: {}
    ulsan-01: {}
  releases:
    - name: R-11
      modelVersion: risk-24h-1.3.0
      imageTags: ["1.3.4"]
    - name: R-12
      modelVersion: risk-24h-1.4.0
      imageTags: ["1.4.2"]
      operatingPoints:
        outcome: Deterioration within 24 h
        source: VAL-14
        rows:
          - {threshold: 0.70, sensitivity: 0.77, ppv: 0.12, alertsPer100PatientDays: 11.0}
          - {threshold: 0.75, sensitivity: 0.70, ppv: 0.15, alertsPer100PatientDays: 8.3}
          - {threshold: 0.80, sensitivity: 0.62, ppv: 0.18, alertsPer100PatientDays: 6.1}
          - {threshold: 0.85, sensitivity: 0.55, ppv: 0.22, alertsPer100PatientDays: 4.4}
          - {threshold: 0.90, sensitivity: 0.41, ppv: 0.30, alertsPer100PatientDays: 2.4}
    - name: R-13
      modelVersion: risk-24h-2.0.0
      imageTags: ["2.0.0"]
      sites: [pilot, busan-01, busan-02, seoul-01, seoul-02]
      operatingPoints:
        outcome: Deterioration within 24 h
        source: VAL-17
        rows:
          - {threshold: 0.70, sensitivity: 0.81, ppv: 0.15, alertsPer100PatientDays: 9.4}
          - {threshold: 0.80, sensitivity: 0.69, ppv: 0.22, alertsPer100PatientDays: 5.5}
          - {threshold: 0.90, sensitivity: 0.52, ppv: 0.34, alertsPer100PatientDays: 2.6}
  recalls:
    - name: CAPA-71
      reason: Under-scores patients with missing oximetry
      modelVersions: [risk-24h-1.3.0]
    - name: CAPA-90
      reason: Misses deterioration in patients on home oxygen
      modelVersions: [risk-24h-2.0.0]
  exceptions:
    - rules: [threshold-range]
      site: jeju-01
      threshold: {min: 0.70, max: 0.90}
      reason: Transfers take longer from the island (제주 이송 시간)
      approvedBy: clinical-safety
      expires: 2027-06-30
