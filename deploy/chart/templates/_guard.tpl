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

{{/* The text in which the object gives its own names for those keys. */}}
{{- define "riskgate.guard.ownKeys" -}}
object.metadata.?annotations[?'samd.tirosh.ai/keys'].orValue('')
{{- end }}

{{/* All that may give the container `c` a value. */}}
{{- define "riskgate.guard.variables" -}}
c.?envFrom.orValue([]).filter(source, has(source.configMapRef)) + c.?env.orValue([]).filter(entry,
        c.?envFrom.orValue([]).exists(source, has(source.configMapRef)) ||
        {{ include "riskgate.guard.ownKeys" . }}.contains(entry.name))
{{- end }}

{{/* Before the edit or after it. */}}
{{- define "riskgate.guard.isMarked" -}}
[object, oldObject].exists(o, o != null && has(o.metadata.annotations) &&
  {{ include "riskgate.guard.marks" . | indent 2 | trim }}.exists(name,
    o.metadata.annotations[?'samd.tirosh.ai/' + name].orValue('').trim() != ''))
{{- end }}

{{/*
It creates a marked object, or changes its marks, its keys, its images or its variables, or starts it from 0.
Only the ConfigMap says which entries of `env` shadow its keys, so with an `envFrom` all of them count.
*/}}
{{- define "riskgate.guard.isClinical" -}}
object != null &&
{{ include "riskgate.guard.isMarked" . }} &&
(oldObject == null ||
  {{ include "riskgate.guard.marks" . | indent 2 | trim }}.exists(name,
    object.metadata.?annotations[?'samd.tirosh.ai/' + name] != oldObject.metadata.?annotations[?'samd.tirosh.ai/' + name]) ||
  {{ include "riskgate.guard.keys" . }}.exists(key,
    object.?data[?key] != oldObject.?data[?key]) ||
  {{ include "riskgate.guard.ownKeys" . }}.split(',').exists(pair,
    pair.split('=').exists(key, object.?data[?key.trim()] != oldObject.?data[?key.trim()])) ||
  (request.kind.kind == 'Deployment' && (
    (oldObject.spec.?replicas.orValue(1) == 0 && object.spec.?replicas.orValue(1) != 0) ||
    ['containers', 'initContainers'].exists(list,
      object.spec.template.spec[?list].orValue([]).map(c, c.name + ' ' + c.?image.orValue('')) !=
      oldObject.spec.template.spec[?list].orValue([]).map(c, c.name + ' ' + c.?image.orValue('')) ||
      object.spec.template.spec[?list].orValue([]).map(c, {{ include "riskgate.guard.variables" . }}) !=
      oldObject.spec.template.spec[?list].orValue([]).map(c, {{ include "riskgate.guard.variables" . }})))))
{{- end }}

{{/* The cluster, and riskgate itself, must be able to start without riskgate. */}}
{{- define "riskgate.guard.namespaces" -}}
namespaceSelector:
  matchExpressions:
    - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, {{ quote .Release.Namespace }}]}
{{- end }}
