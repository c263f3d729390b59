apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  annotations:
    samd.tirosh.ai/site-id: {{ quote .Values.siteId }}
    samd.tirosh.ai/rollout-channel: {{ quote .Values.channel }}
    samd.tirosh.ai/model-version: {{ quote .Values.versions.model }}
    samd.tirosh.ai/policy-version: {{ quote .Values.versions.policy }}
    samd.tirosh.ai/preprocessing-version: {{ quote .Values.versions.preprocessing }}
    samd.tirosh.ai/high-risk-threshold: {{ quote .Values.threshold }}
    {{- with .Values.retire }}
    samd.tirosh.ai/retire: {{ quote . }}
    {{- end }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
    spec:
      containers:
        - name: api
          image: registry.example/risk-api:{{ .Values.versions.image }}
          resources: {{ toJson .Values.resources }}
