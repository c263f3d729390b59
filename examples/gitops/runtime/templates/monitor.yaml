apiVersion: samd.tirosh.ai/v1alpha1
kind: RiskMonitor
metadata:
  name: {{ .Release.Name }}
  {{- with .Values.retire }}
  annotations:
    samd.tirosh.ai/retire: {{ quote . }}
  {{- end }}
spec:
  siteId: {{ required "a site's values must give siteId" .Values.siteId }}
  rolloutChannel: {{ .Values.channel }}
  desiredModelVersion: {{ quote .Values.versions.model }}
  desiredImageTag: {{ quote .Values.versions.image }}
  desiredPolicyVersion: {{ quote .Values.versions.policy }}
  desiredPreprocessingVersion: {{ quote .Values.versions.preprocessing }}
  highRiskThreshold: {{ .Values.threshold }}
  {{- if eq (int .Values.replicas) 0 }}
  desiredReplicas: 0
  {{- end }}
