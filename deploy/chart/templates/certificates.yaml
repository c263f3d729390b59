{{- $name := include "riskgate.name" . }}
{{- if eq .Values.certificates.mode "self-managed" }}
# The server fills it. Made here, so that the server needs no right to create Secrets.
apiVersion: v1
kind: Secret
metadata:
  {{- include "riskgate.metadata" (list . "-tls") | nindent 2 }}
{{- else if eq .Values.certificates.mode "cert-manager" }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "riskgate.metadata" (list . "") | nindent 2 }}
spec:
  secretName: {{ include "riskgate.secret" . }}
  dnsNames: [{{ include "riskgate.host" . }}]
  privateKey: {algorithm: ECDSA}
  issuerRef: {{ .Values.certificates.issuerRef | default (dict "name" (print $name "-ca")) | toJson }}
{{- if not .Values.certificates.issuerRef }}
---
# A long-lived CA apart from the leaf, so that renewing the leaf does not change caBundle.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "riskgate.metadata" (list . "-ca") | nindent 2 }}
spec:
  isCA: true
  commonName: riskgate CA
  duration: 87600h
  secretName: {{ $name }}-ca
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: {{ $name }}-root}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "riskgate.metadata" (list . "-root") | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "riskgate.metadata" (list . "-ca") | nindent 2 }}
spec:
  ca: {secretName: {{ $name }}-ca}
{{- end }}
{{- end }}
