{{/*
Which edits to Deployments and ConfigMaps the API server sends, in CEL. An expression that fails refuses the edit,
whoever's it is. So each must hold for an object that lacks any optional field.
*/}}

{{/* The annotations that mark an object, without their prefix. */}}
{{- define "riskgate.guard.marks" -}}
['model-version', 'policy-version', 'preprocessing-version', 'high-risk-threshold', 'rollout-channel', 'site-id',
  'readiness-url', 'version-url', 'keys']
{{- end }}

{{/* The keys that riskgate reads in a ConfigMap. */}}
{{- define "riskgate.guard.keys" -}}
['modelVersion', 'policyVersion', 'preprocessingVersion', 'highRiskThreshold', 'rolloutChannel', 'siteId']
{{- end }}

{{/* Before the edit or after it. */}}
{{- define "riskgate.guard.isMarked" -}}
[object, oldObject].exists(o, o != null && has(o.metadata.annotations) &&
  {{ include "riskgate.guard.marks" . | indent 2 | trim }}.exists(name,
    o.metadata.annotations[?'samd.tirosh.ai/' + name].orValue('').trim() != ''))
{{- end }}

{{/* It creates a marked object, or changes its marks, its keys or its images, or starts it from 0. */}}
{{- define "riskgate.guard.isClinical" -}}
object != null &&
{{ include "riskgate.guard.isMarked" . }} &&
(oldObject == null ||
  {{ include "riskgate.guard.marks" . | indent 2 | trim }}.exists(name,
    object.metadata.?annotations[?'samd.tirosh.ai/' + name] != oldObject.metadata.?annotations[?'samd.tirosh.ai/' + name]) ||
  {{ include "riskgate.guard.keys" . }}.exists(key,
    object.?data[?key] != oldObject.?data[?key]) ||
  (request.kind.kind == 'Deployment' && (
    (oldObject.spec.?replicas.orValue(1) == 0 && object.spec.?replicas.orValue(1) != 0) ||
    ['containers', 'initContainers'].exists(list,
      object.spec.template.spec[?list].orValue([]).map(c, c.name + ' ' + c.?image.orValue('')) !=
      oldObject.spec.template.spec[?list].orValue([]).map(c, c.name + ' ' + c.?image.orValue(''))))))
{{- end }}

{{/* The cluster, and riskgate itself, must be able to start without riskgate. */}}
{{- define "riskgate.guard.namespaces" -}}
namespaceSelector:
  matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, {{ quote .Release.Namespace }}]}
{{- end }}
