apiVersion: samd.tirosh.ai/v1alpha1
kind: ThresholdPolicy
metadata:
  name: ours
spec:
  channels:
    prod:
      threshold: {min: 0.50, max: 0.90}
  sites:
    seoul: {}
    busan: {}
  releases:
    - {name: R-1, modelVersion: m1, imageTags: ["1"], recalled: Misses patients at night}
    - {name: R-2, modelVersion: m2}
    - {name: R-3, modelVersion: m3, sites: [seoul]}
  recalls:
    - {name: CAPA-1, reason: A bad build, imageTags: ["9"]}
  exceptions:
    - {rules: [threshold-range], site: seoul, reason: A trial, approvedBy: clinical-safety, expires: 2999-01-15}
