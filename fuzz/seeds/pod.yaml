---
apiVersion: v1
kind: Pod
metadata:
  name: seoul-5d8f-x
  labels: {app: seoul, pod-template-hash: 5d8f}
  annotations: {samd.tirosh.ai/model-version: risk-24h-1.4.0}
  ownerReferences: [{kind: ReplicaSet, name: seoul-5d8f, controller: true}]
spec:
  containers:
    - {name: api, image: "registry.example:5000/risk-api:1.4.2@sha256:01", envFrom: [{configMapRef: {name: seoul}}]}
status: {phase: Running, startTime: "2030-01-01T10:00:00Z", containerStatuses: [{name: api, imageID: "r@sha256:02"}]}
