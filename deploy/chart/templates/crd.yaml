{{- if .Values.crd.install }}
{{- range list "files/crd.yaml" "files/policy-crd.yaml" "files/record-crd.yaml" }}
{{- $crd := $.Files.Get . | fromYaml }}
{{- $_ := set $crd.metadata "annotations" (dict "helm.sh/resource-policy" "keep" "argocd.argoproj.io/sync-options" "Delete=false") }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
