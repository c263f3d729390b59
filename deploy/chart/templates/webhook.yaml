{{- $name := include "riskgate.name" . }}
apiVersion: v1
kind: Service
metadata:
  {{- include "riskgate.metadata" (list . "") | nindent 2 }}
spec:
  selector:
    {{- include "riskgate.selector" . | nindent 4 }}
  ports:
    - {name: webhook, port: {{ .Values.service.port }}, targetPort: webhook}
    - {name: admin, port: 9090, targetPort: admin}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: {{ $name }}
  labels:
    {{- include "riskgate.selector" . | nindent 4 }}
  {{- if eq .Values.certificates.mode "cert-manager" }}
  annotations:
    cert-manager.io/inject-ca-from: {{ .Release.Namespace }}/{{ $name }}
  {{- end }}
webhooks:
  - name: riskgate.samd.tirosh.ai
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
    rules:
      - apiGroups: [samd.tirosh.ai]
        apiVersions: [v1alpha1]
        resources: [riskmonitors]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      # So that finalizers can be removed, and namespaces deleted, while the webhook is down.
      # A policy can read any label or annotation, so a change to one is judged like a change to the spec.
      - name: unless-terminating-and-otherwise-unchanged
        expression: >-
          oldObject == null || !has(oldObject.metadata.deletionTimestamp) ||
          object.?spec != oldObject.?spec ||
          object.metadata.?labels != oldObject.metadata.?labels ||
          object.metadata.?annotations != oldObject.metadata.?annotations
    {{- include "riskgate.clientConfig" (list . "/validate") | nindent 4 }}
  # Apart from the other writes, so that it can have a failure policy of its own.
  - name: delete.riskgate.samd.tirosh.ai
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: {{ .Values.webhook.deleteFailurePolicy }}
    timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
    rules:
      - apiGroups: [samd.tirosh.ai]
        apiVersions: [v1alpha1]
        resources: [riskmonitors]
        operations: [DELETE]
        scope: Namespaced
    matchConditions:
      # A refusal would leave the namespace in Terminating, with its Deployments deleted all the same.
      - name: unless-its-namespace-is-being-deleted
        expression: >-
          !(request.userInfo.username in [
            "system:serviceaccount:kube-system:namespace-controller", "system:kube-controller-manager"])
    {{- include "riskgate.clientConfig" (list . "/validate") | nindent 4 }}
  - name: policy.riskgate.samd.tirosh.ai
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
    rules:
      - apiGroups: [samd.tirosh.ai]
        apiVersions: [v1alpha1]
        resources: [thresholdpolicies]
        operations: [CREATE, UPDATE, DELETE]
        scope: Cluster
    matchConditions:
      # So that a finalizer can be removed from an invalid policy, and while the webhook is down.
      - name: unless-terminating-and-unchanged
        expression: >-
          object == null || oldObject == null || !has(oldObject.metadata.deletionTimestamp) ||
          object.?spec != oldObject.?spec
    {{- include "riskgate.clientConfig" (list . "/validate/policy") | nindent 4 }}
  {{- if and .Values.runtimeGuard.enabled .Values.live }}
  # A clinical edit to a marked Deployment or ConfigMap needs an answer, as a monitor's does.
  - name: clinical.runtime.riskgate.samd.tirosh.ai
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: {{ .Values.webhook.timeoutSeconds }}
    {{- include "riskgate.guard.namespaces" . | nindent 4 }}
    rules:
      # A write to the status can change annotations too.
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [deployments, deployments/status]
        operations: [CREATE, UPDATE]
        scope: Namespaced
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [configmaps]
        operations: [CREATE, UPDATE]
        scope: Namespaced
    matchConditions:
      - name: a-clinical-edit-to-a-marked-object
        expression: |-
          {{- include "riskgate.guard.isClinical" . | nindent 10 }}
    {{- include "riskgate.clientConfig" (list . "/validate/runtime") | nindent 4 }}
  # Everything else in a cluster needs these kinds too, so their other edits pass while the webhook is down.
  - name: runtime.riskgate.samd.tirosh.ai
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: {{ .Values.runtimeGuard.timeoutSeconds }}
    {{- include "riskgate.guard.namespaces" . | nindent 4 }}
    rules:
      - apiGroups: [apps]
        apiVersions: [v1]
        resources: [deployments, deployments/scale]
        operations: [CREATE, UPDATE, DELETE]
        scope: Namespaced
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [configmaps]
        operations: [CREATE, UPDATE, DELETE]
        scope: Namespaced
    matchConditions:
      - name: unless-a-config-map-that-states-nothing
        expression: |-
          request.kind.kind != 'ConfigMap' ||
          [object, oldObject].exists(o, o != null && has(o.data) &&
            {{ include "riskgate.guard.keys" . }}.exists(key, key in o.data)) ||
          {{- include "riskgate.guard.isMarked" . | nindent 10 }}
      - name: unless-sent-as-a-clinical-edit
        expression: |-
          !({{ include "riskgate.guard.isClinical" . | indent 12 | trim }})
    {{- include "riskgate.clientConfig" (list . "/validate/runtime") | nindent 4 }}
  {{- end }}
