{{- /* This renders nothing. It stops an install or an upgrade that would change the policy in force. */}}
{{- $steps := "CHANGELOG.md has the steps, under \"Move the policy to a ThresholdPolicy\"." }}
{{- $name := .Values.policy.resource }}

{{- if not .Values.valuesVersion }}
{{- fail (print "--reuse-values would keep the unsafe defaults of the older chart. Use --reset-then-reuse-values. " $steps) }}
{{- end }}
{{- range $key := list "content" "existingConfigMap" }}
{{- if not (kindIs "invalid" (index $.Values.policy $key)) }}
{{- fail (printf "policy.%s is gone, so that policy would not be in force. Apply it with kubectl as a ThresholdPolicy, name it in policy.resource, and set policy.%s=null. %s" $key $key $steps) }}
{{- end }}
{{- end }}
{{- if not $name }}
{{- fail (print "policy.resource is required: the name of the ThresholdPolicy to enforce. An upgrade that sets any value needs it again, or --reset-then-reuse-values. If your policy is in a ConfigMap, " $steps) }}
{{- end }}

{{- /* The policy that the running pods have, unless it is this one. `helm template` finds none. */}}
{{- $pod := dig "spec" "template" "spec" dict (lookup "apps/v1" "Deployment" .Release.Namespace (include "riskgate.name" .)) }}
{{- $before := dict }}
{{- range $pod.volumes }}
{{- if and (eq .name "policy") .configMap }}
{{- $before = lookup "v1" "ConfigMap" $.Release.Namespace .configMap.name | dig "data" "policy.yaml" "" | fromYaml }}
{{- if not $before.spec }}
{{- fail (printf "the ConfigMap %s holds no policy that can be read, so its recalls are not known. Correct it first." .configMap.name) }}
{{- end }}
{{- end }}
{{- end }}
{{- range $container := $pod.containers }}
{{- range $container.args }}
{{- $followed := trimPrefix "--policy-resource=" . }}
{{- if and (ne $followed .) (ne $followed $name) }}
{{- $before = lookup "samd.tirosh.ai/v1alpha1" "ThresholdPolicy" "" $followed }}
{{- end }}
{{- end }}
{{- end }}

{{- if $before }}
{{- $after := dict }}
{{- if .Capabilities.APIVersions.Has "samd.tirosh.ai/v1alpha1/ThresholdPolicy" }}
{{- $after = lookup "samd.tirosh.ai/v1alpha1" "ThresholdPolicy" "" $name }}
{{- end }}
{{- if not $after }}
{{- fail (printf "there is no ThresholdPolicy %s, so the new pods would refuse every monitor. Apply the policy in force under that name first. %s" $name $steps) }}
{{- end }}
{{- range $list := list "recalls" "releases" }}
{{- /* By way of JSON, so that numbers from YAML and from the API server compare equal. */}}
{{- $kept := dig "spec" $list list $after | default list | toJson | fromJsonArray }}
{{- range dig "spec" $list list $before | default list | toJson | fromJsonArray }}
{{- if and (or (eq $list "recalls") .recalled) (not (has . $kept)) }}
{{- fail (printf "the ThresholdPolicy %s lacks the recall %s as it is in force. Copy that entry of spec.%s into it first." $name .name $list) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
