image:
  repository: riskgate
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []
replicas: 2
policy:
  content: null
  existingConfigMap: ""
  resource: ""
  readerGroups: []
live: true
controller: true
watchNamespaces: []
readinessAllow: []
certificates:
  mode: self-managed
  secretName: ""
  caBundle: ""
  issuerRef: {}
crd:
  install: true
hostNetwork: false
ports:
  webhook: 8443
  admin: 9090
service:
  port: 443
webhook:
  timeoutSeconds: 10
  deleteFailurePolicy: Ignore
runtimeGuard:
  enabled: false
  timeoutSeconds: 3
metrics:
  serviceMonitor: false
  alertRules: false
  labels: {}
  perMonitor: true
  dashboard: false
resources:
  requests:
    cpu: 50m
    memory: 64Mi
  limits:
    memory: 256Mi
extraArgs: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
podAnnotations: {}
priorityClassName: ""
nodeSelector: {}
tolerations: []
