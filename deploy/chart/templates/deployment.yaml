{{- $name := include "riskgate.name" . }}
{{- $selfManaged := eq .Values.certificates.mode "self-managed" }}
{{- $tag := .Values.image.tag | default .Chart.AppVersion }}
{{- $ports := .Values.ports }}
{{- if and .Values.controller (not .Values.live) }}
{{- fail "controller needs live" }}
{{- end }}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "riskgate.metadata" (list . "") | nindent 2 }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    {{- if and .Values.hostNetwork (gt (int .Values.replicas) 1) }}
    # A node's ports take one pod, and there may be no spare node to start the next on.
    rollingUpdate: {maxUnavailable: 1, maxSurge: 0}
    {{- else }}
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
    {{- end }}
  selector:
    matchLabels:
      {{- include "riskgate.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "riskgate.selector" . | nindent 8 }}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: {{ $name }}
      automountServiceAccountToken: true
      # Else this Service would define RISKGATE_* variables, which the server reads as flags.
      enableServiceLinks: false
      {{- if .Values.hostNetwork }}
      hostNetwork: true
      # Readiness and version URLs name Services, which the node's own resolver does not know.
      dnsPolicy: ClusterFirstWithHostNet
      {{- end }}
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "riskgate.selector" . | nindent 14 }}
      {{- range $key, $value := pick .Values "priorityClassName" "nodeSelector" "tolerations" }}
      {{- with $value }}
      {{ $key }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      containers:
        - name: riskgate
          image: {{ print .Values.image.repository (ternary "@" ":" (hasPrefix "sha256:" $tag)) $tag | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - serve
            # IPv4 as well as IPv6.
            - "--listen=[::]:{{ $ports.webhook }}"
            - "--admin-listen=[::]:{{ $ports.admin }}"
            - --namespace={{ .Release.Namespace }}
            - --policy-resource={{ .Values.policy.resource }}
            {{- with .Values.policy.trustContent }}
            - --trust-content={{ . }}
            {{- end }}
            {{- if $selfManaged }}
            - --tls-secret={{ include "riskgate.secret" . }}
            - --tls-name={{ include "riskgate.host" . }}
            - --webhook-configuration={{ $name }}
            {{- else }}
            - --tls-cert=/etc/riskgate/tls/tls.crt
            - --tls-key=/etc/riskgate/tls/tls.key
            {{- end }}
            {{- if .Values.live }}
            - --live
            {{- range .Values.watchNamespaces }}
            - --watch-namespace={{ . }}
            {{- end }}
            {{- range .Values.readinessAllow }}
            - {{ print "--readiness-allow=" . | quote }}
            {{- end }}
            {{- end }}
            {{- if .Values.controller }}
            - --controller
            - --lease={{ $name }}
            {{- with .Values.clusterName }}
            - {{ print "--cluster-name=" . | quote }}
            {{- end }}
            {{- end }}
            {{- if not .Values.metrics.perMonitor }}
            - --no-monitor-metrics
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          {{- with .Values.extraEnv }}
          env: {{ toJson . }}
          {{- end }}
          ports:
            - {name: webhook, containerPort: {{ $ports.webhook }}}
            - {name: admin, containerPort: {{ $ports.admin }}}
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            timeoutSeconds: 5
          # A server that cannot start says why in its last log lines, which `kubectl describe pod` then shows.
          terminationMessagePolicy: FallbackToLogsOnError
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          {{- if or (not $selfManaged) .Values.extraVolumeMounts }}
          volumeMounts:
            {{- if not $selfManaged }}
            - {name: tls, mountPath: /etc/riskgate/tls, readOnly: true}
            {{- end }}
            {{- range .Values.extraVolumeMounts }}
            - {{ toJson . }}
            {{- end }}
          {{- end }}
      {{- if or (not $selfManaged) .Values.extraVolumes }}
      volumes:
        {{- if not $selfManaged }}
        - name: tls
          secret: {secretName: {{ include "riskgate.secret" . | quote }}}
        {{- end }}
        {{- range .Values.extraVolumes }}
        - {{ toJson . }}
        {{- end }}
      {{- end }}
{{- if gt (int .Values.replicas) 1 }}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "riskgate.metadata" (list . "") | nindent 2 }}
spec:
  minAvailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "riskgate.selector" . | nindent 6 }}
{{- end }}
