# Two sites that know nothing of riskgate, as `kubectl get deployments,configmaps -A -o yaml` would show them, cut down.
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: seoul}
data: {MODEL: risk-24h-1.4.0, ALERT_THRESHOLD: "0.80", LOG_LEVEL: info}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: risk, namespace: seoul, labels: {app: risk}}
spec:
  selector: {matchLabels: {app: risk}}
  template:
    metadata: {labels: {app: risk}}
    spec:
      containers:
        - name: api
          image: registry.example/risk-api:1.4.2
          envFrom: [{configMapRef: {name: settings}}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: busan}
data: {MODEL: risk-24h-1.4.0, ALERT_THRESHOLD: "0.85", LOG_LEVEL: info}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: risk, namespace: busan, labels: {app: risk}}
spec:
  selector: {matchLabels: {app: risk}}
  template:
    metadata: {labels: {app: risk}}
    spec:
      containers:
        - name: api
          image: registry.example/risk-api:1.4.2
          envFrom: [{configMapRef: {name: settings}}]
