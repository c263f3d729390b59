{{- $name := include "riskgate.name" . }}
{{- $rules := tpl (.Files.Get "files/rules.yaml") (dict "name" $name "secret" (include "riskgate.secret" .) "policy" .Values.policy.resource "Template" .Template) | fromYaml }}
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "riskgate.metadata" (list . "") | nindent 2 }}
{{- if .Values.live }}
{{- $observe := concat $rules.live (ternary $rules.controller list .Values.controller) }}
{{- range .Values.watchNamespaces | default (list "") }}
{{- include "riskgate.grant" (dict "root" $ "purpose" "observe" "namespace" . "rules" $observe) }}
{{- end }}
{{- end }}
{{- if .Values.controller }}
{{- include "riskgate.grant" (dict "root" . "purpose" "lease" "namespace" .Release.Namespace "rules" $rules.lease) }}
{{- include "riskgate.grant" (dict "root" . "purpose" "record" "rules" $rules.record) }}
{{- end }}
{{- include "riskgate.grant" (dict "root" . "purpose" "follow-policy" "rules" $rules.policy) }}
{{- if eq .Values.certificates.mode "self-managed" }}
{{- include "riskgate.grant" (dict "root" . "purpose" "secret" "namespace" .Release.Namespace "rules" $rules.secret) }}
{{- include "riskgate.grant" (dict "root" . "purpose" "ca-bundle" "rules" $rules.caBundle) }}
{{- end }}
