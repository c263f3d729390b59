---
# Source: riskgate/templates/deployment.yaml
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: riskgate
  namespace: "riskgate"
  labels:
    app.kubernetes.io/name: riskgate
    app.kubernetes.io/instance: "riskgate"
spec:
  minAvailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: riskgate
      app.kubernetes.io/instance: "riskgate"

---
# Source: riskgate/templates/rbac.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: riskgate
  namespace: "riskgate"
  labels:
    app.kubernetes.io/name: riskgate
    app.kubernetes.io/instance: "riskgate"
---
# Source: riskgate/templates/certificates.yaml
# The server fills it. Made here, so that the server needs no right to create Secrets.
apiVersion: v1
kind: Secret
metadata:
  name: riskgate-tls
  namespace: "riskgate"
  labels:
    app.kubernetes.io/name: riskgate
    app.kubernetes.io/instance: "riskgate"

---
# Source: riskgate/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: riskgate-observe
rules:
  - apiGroups:
    - apps
    resources:
    - deployments
    verbs:
    - list
    - watch
  - apiGroups:
    - ""
    resources:
    - configmaps
    - pods
    verbs:
    - list
    - watch
  - apiGroups:
    - samd.tirosh.ai
    resources:
    - riskmonitors
    verbs:
    - list
    - watch
  - apiGroups:
    - samd.tirosh.ai
    resources:
    - riskmonitors/status
    verbs:
    - patch
  - apiGroups:
    - ""
    resources:
    - events
    verbs:
    - create
---
# Source: riskgate/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: riskgate-record
rules:
  - apiGroups:
    - samd.tirosh.ai
    resources:
    - riskrecords
    verbs:
    - get
    - list
    - create
    - patch
---
# Source: riskgate/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: riskgate-follow-policy
rules:
  - apiGroups:
    - samd.tirosh.ai
    resources:
    - thresholdpolicies
    verbs:
    - list
    - watch
  - apiGroups:
    - samd.tirosh.ai
    resourceNames:
    - hospital-at-home
    resources:
    - thresholdpolicies/status
    verbs:
    - patch
---
# Source: riskgate/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: riskgate-ca-bundle
rules:
  - apiGroups:
    - admissionregistration.k8s.io
    resourceNames:
    - riskgate
    resources:
    - validatingwebhookconfigurations
    verbs:
    - get
    - patch
---
# Source: riskgate/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: riskgate-monitor-reader
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - {apiGroups: [samd.tirosh.ai], resources: [riskmonitors, riskmonitors/status], verbs: [get, list, watch]}
---
# Source: riskgate/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: riskgate-monitor-writer
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - {apiGroups: [samd.tirosh.ai], resources: [riskmonitors], verbs: [create, update, patch, delete, deletecollection]}
---
# Source: riskgate/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: riskgate-record-reader
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - {apiGroups: [samd.tirosh.ai], resources: [riskrecords], verbs: [get, list]}
---
# Source: riskgate/templates/user-roles.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: riskgate-policy-reader
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - {apiGroups: [samd.tirosh.ai], resources: [thresholdpolicies, thresholdpolicies/status], verbs: [get, list, watch]}
---
# Source: riskgate/templates/user-roles.yaml
# Part of no other role: whoever has it decides what is admitted.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: riskgate-policy-writer
rules:
  - {apiGroups: [samd.tirosh.ai], resources: [thresholdpolicies], verbs: [get, list, watch, create, update, patch, delete]}

---
# Source: riskgate/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: riskgate-observe
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: riskgate-observe}
subjects:
  - {kind: ServiceAccount, name: riskgate, namespace: "riskgate"}
---
# Source: riskgate/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: riskgate-record
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: riskgate-record}
subjects:
  - {kind: ServiceAccount, name: riskgate, namespace: "riskgate"}
---
# Source: riskgate/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: riskgate-follow-policy
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: riskgate-follow-policy}
subjects:
  - {kind: ServiceAccount, name: riskgate, namespace: "riskgate"}
---
# Source: riskgate/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: riskgate-ca-bundle
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: riskgate-ca-bundle}
subjects:
  - {kind: ServiceAccount, name: riskgate, namespace: "riskgate"}

---
# Source: riskgate/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: riskgate-lease
  namespace: "riskgate"
rules:
  - apiGroups:
    - coordination.k8s.io
    resources:
    - leases
    verbs:
    - create
  - apiGroups:
    - coordination.k8s.io
    resourceNames:
    - riskgate
    resources:
    - leases
    verbs:
    - get
    - patch
---
# Source: riskgate/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: riskgate-secret
  namespace: "riskgate"
rules:
  - apiGroups:
    - ""
    resourceNames:
    - riskgate-tls
    resources:
    - secrets
    verbs:
    - get
    - patch
---
# Source: riskgate/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: riskgate-lease
  namespace: "riskgate"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: riskgate-lease}
subjects:
  - {kind: ServiceAccount, name: riskgate, namespace: "riskgate"}
---
# Source: riskgate/templates/rbac.yaml
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: riskgate-secret
  namespace: "riskgate"
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: riskgate-secret}
subjects:
  - {kind: ServiceAccount, name: riskgate, namespace: "riskgate"}
---
# Source: riskgate/templates/webhook.yaml
apiVersion: v1
kind: Service
metadata:
  name: riskgate
  namespace: "riskgate"
  labels:
    app.kubernetes.io/name: riskgate
    app.kubernetes.io/instance: "riskgate"
spec:
  selector:
    app.kubernetes.io/name: riskgate
    app.kubernetes.io/instance: "riskgate"
  ports:
    - {name: webhook, port: 443, targetPort: webhook}
    - {name: admin, port: 9090, targetPort: admin}
---
# Source: riskgate/templates/deployment.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: riskgate
  namespace: "riskgate"
  labels:
    app.kubernetes.io/name: riskgate
    app.kubernetes.io/instance: "riskgate"
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: riskgate
      app.kubernetes.io/instance: "riskgate"
  template:
    metadata:
      labels:
        app.kubernetes.io/name: riskgate
        app.kubernetes.io/instance: "riskgate"
    spec:
      serviceAccountName: riskgate
      automountServiceAccountToken: true
      # Else this Service would define RISKGATE_* variables, which the server reads as flags.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: riskgate
              app.kubernetes.io/instance: "riskgate"
      containers:
        - name: riskgate
          image: "riskgate:0.3.0"
          imagePullPolicy: IfNotPresent
          args:
            - serve
            # IPv4 as well as IPv6.
            - "--listen=[::]:8443"
            - "--admin-listen=[::]:9090"
            - --namespace=riskgate
            - --policy-resource=hospital-at-home
            - --tls-secret=riskgate-tls
            - --tls-name=riskgate.riskgate.svc
            - --webhook-configuration=riskgate
            - --live
            - --controller
            - --lease=riskgate
          ports:
            - {name: webhook, containerPort: 8443}
            - {name: admin, containerPort: 9090}
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            timeoutSeconds: 5
          # A server that cannot start says why in its last log lines, which `kubectl describe pod` then shows.
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            limits:
              memory: 256Mi
            requests:
              cpu: 50m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
# Source: riskgate/templates/webhook.yaml
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: riskgate
  labels:
    app.kubernetes.io/name: riskgate
    app.kubernetes.io/instance: "riskgate"
webhooks:
  - name: riskgate.samd.tirosh.ai
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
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
    clientConfig:
      service: {namespace: "riskgate", name: riskgate, port: 443, path: /validate}
  # Apart from the other writes, so that it can have a failure policy of its own.
  - name: delete.riskgate.samd.tirosh.ai
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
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
    clientConfig:
      service: {namespace: "riskgate", name: riskgate, port: 443, path: /validate}
  - name: policy.riskgate.samd.tirosh.ai
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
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
    clientConfig:
      service: {namespace: "riskgate", name: riskgate, port: 443, path: /validate/policy}
  # A clinical edit to a marked Deployment or ConfigMap needs an answer, as a monitor's does.
  - name: clinical.runtime.riskgate.samd.tirosh.ai
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    timeoutSeconds: 10
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, "riskgate"]}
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
          object != null &&
          [object, oldObject].exists(o, o != null && has(o.metadata.annotations) &&
            ['model-version', 'policy-version', 'preprocessing-version', 'high-risk-threshold', 'rollout-channel', 'site-id',
              'readiness-url', 'version-url', 'keys'].exists(name,
              o.metadata.annotations[?'samd.tirosh.ai/' + name].orValue('').trim() != '')) &&
          (oldObject == null ||
            ['model-version', 'policy-version', 'preprocessing-version', 'high-risk-threshold', 'rollout-channel', 'site-id',
              'readiness-url', 'version-url', 'keys'].exists(name,
              object.metadata.?annotations[?'samd.tirosh.ai/' + name] != oldObject.metadata.?annotations[?'samd.tirosh.ai/' + name]) ||
            ['modelVersion', 'policyVersion', 'preprocessingVersion', 'highRiskThreshold', 'rolloutChannel', 'siteId'].exists(key,
              object.?data[?key] != oldObject.?data[?key]) ||
            object.metadata.?annotations[?'samd.tirosh.ai/keys'].orValue('').split(',').exists(pair,
              pair.split('=').exists(key, object.?data[?key.trim()] != oldObject.?data[?key.trim()])) ||
            (request.kind.kind == 'Deployment' && (
              (oldObject.spec.?replicas.orValue(1) == 0 && object.spec.?replicas.orValue(1) != 0) ||
              ['containers', 'initContainers'].exists(list,
                object.spec.template.spec[?list].orValue([]).map(c, c.name + ' ' + c.?image.orValue('')) !=
                oldObject.spec.template.spec[?list].orValue([]).map(c, c.name + ' ' + c.?image.orValue('')) ||
                object.spec.template.spec[?list].orValue([]).map(c, c.?envFrom.orValue([]).filter(source, has(source.configMapRef)) + c.?env.orValue([]).filter(entry,
                  c.?envFrom.orValue([]).exists(source, has(source.configMapRef)) ||
                  object.metadata.?annotations[?'samd.tirosh.ai/keys'].orValue('').contains(entry.name))) !=
                oldObject.spec.template.spec[?list].orValue([]).map(c, c.?envFrom.orValue([]).filter(source, has(source.configMapRef)) + c.?env.orValue([]).filter(entry,
                  c.?envFrom.orValue([]).exists(source, has(source.configMapRef)) ||
                  object.metadata.?annotations[?'samd.tirosh.ai/keys'].orValue('').contains(entry.name)))))))
    clientConfig:
      service: {namespace: "riskgate", name: riskgate, port: 443, path: /validate/runtime}
  # Everything else in a cluster needs these kinds too, so their other edits pass while the webhook is down.
  - name: runtime.riskgate.samd.tirosh.ai
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Ignore
    timeoutSeconds: 3
    namespaceSelector:
      matchExpressions:
        - {key: kubernetes.io/metadata.name, operator: NotIn, values: [kube-system, "riskgate"]}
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
            ['modelVersion', 'policyVersion', 'preprocessingVersion', 'highRiskThreshold', 'rolloutChannel', 'siteId'].exists(key, key in o.data)) ||
          [object, oldObject].exists(o, o != null && has(o.metadata.annotations) &&
            ['model-version', 'policy-version', 'preprocessing-version', 'high-risk-threshold', 'rollout-channel', 'site-id',
              'readiness-url', 'version-url', 'keys'].exists(name,
              o.metadata.annotations[?'samd.tirosh.ai/' + name].orValue('').trim() != ''))
      - name: unless-sent-as-a-clinical-edit
        expression: |-
          !(object != null &&
            [object, oldObject].exists(o, o != null && has(o.metadata.annotations) &&
              ['model-version', 'policy-version', 'preprocessing-version', 'high-risk-threshold', 'rollout-channel', 'site-id',
                'readiness-url', 'version-url', 'keys'].exists(name,
                o.metadata.annotations[?'samd.tirosh.ai/' + name].orValue('').trim() != '')) &&
            (oldObject == null ||
              ['model-version', 'policy-version', 'preprocessing-version', 'high-risk-threshold', 'rollout-channel', 'site-id',
                'readiness-url', 'version-url', 'keys'].exists(name,
                object.metadata.?annotations[?'samd.tirosh.ai/' + name] != oldObject.metadata.?annotations[?'samd.tirosh.ai/' + name]) ||
              ['modelVersion', 'policyVersion', 'preprocessingVersion', 'highRiskThreshold', 'rolloutChannel', 'siteId'].exists(key,
                object.?data[?key] != oldObject.?data[?key]) ||
              object.metadata.?annotations[?'samd.tirosh.ai/keys'].orValue('').split(',').exists(pair,
                pair.split('=').exists(key, object.?data[?key.trim()] != oldObject.?data[?key.trim()])) ||
              (request.kind.kind == 'Deployment' && (
                (oldObject.spec.?replicas.orValue(1) == 0 && object.spec.?replicas.orValue(1) != 0) ||
                ['containers', 'initContainers'].exists(list,
                  object.spec.template.spec[?list].orValue([]).map(c, c.name + ' ' + c.?image.orValue('')) !=
                  oldObject.spec.template.spec[?list].orValue([]).map(c, c.name + ' ' + c.?image.orValue('')) ||
                  object.spec.template.spec[?list].orValue([]).map(c, c.?envFrom.orValue([]).filter(source, has(source.configMapRef)) + c.?env.orValue([]).filter(entry,
                    c.?envFrom.orValue([]).exists(source, has(source.configMapRef)) ||
                    object.metadata.?annotations[?'samd.tirosh.ai/keys'].orValue('').contains(entry.name))) !=
                  oldObject.spec.template.spec[?list].orValue([]).map(c, c.?envFrom.orValue([]).filter(source, has(source.configMapRef)) + c.?env.orValue([]).filter(entry,
                    c.?envFrom.orValue([]).exists(source, has(source.configMapRef)) ||
                    object.metadata.?annotations[?'samd.tirosh.ai/keys'].orValue('').contains(entry.name))))))))
    clientConfig:
      service: {namespace: "riskgate", name: riskgate, port: 443, path: /validate/runtime}
