image:
  # Push a release's image archive to a registry that the cluster can reach.
  repository: riskgate
  # A tag, or a sha256: digest. Default: the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

replicas: 2

# Unless the policy has approvers, whoever may edit it decides what is admitted.
policy:
  # Required: the name of the ThresholdPolicy to enforce. You apply it yourself, so no upgrade or rollback changes it.
  resource: ""
  # Only if the approvers' keys are lost: the content of the one policy to take unsigned.
  trustContent: ""
  # Groups that may read ThresholdPolicies. The view role may too, but only where it is bound cluster-wide.
  readerGroups: []

# Watch Deployments, ConfigMaps and pods, to predict drift.
live: true
# Also write each monitor's status, Events and the record. Needs live.
controller: true
# What the record and its reports call this cluster.
clusterName: ""
# Observe only these namespaces, with a Role in each. Monitors are judged in all namespaces regardless.
watchNamespaces: []
# HOST or HOST:PORT that readiness and version URLs may name, besides their own namespace's Services.
readinessAllow: []

certificates:
  # self-managed, cert-manager or secret.
  mode: self-managed
  # For secret: a Secret with tls.crt and tls.key for SERVICE.NAMESPACE.svc, and the PEM of its CA.
  secretName: ""
  caBundle: ""
  # For cert-manager: an issuer that fills ca.crt. Default: a CA of the chart's own.
  issuerRef: {}

crd:
  # The CRDs are upgraded with the chart, and kept on uninstall so that no monitor, policy or record is deleted with them.
  install: true

# Run on the nodes' own network, for an API server that cannot reach pods, as on EKS with an overlay network.
# The namespace must allow privileged pods, and each replica needs a node of its own.
hostNetwork: false
# The ports that the server listens on. With hostNetwork, they must be free on the nodes.
ports:
  webhook: 8443
  admin: 9090

service:
  port: 443

webhook:
  timeoutSeconds: 10
  # What becomes of deleting a monitor while the webhook is down: Fail refuses it, Ignore admits it unjudged.
  deleteFailurePolicy: Fail

# Also judge edits to the Deployments and ConfigMaps that are marked, or that monitors target. Off without live.
# It leaves out kube-system and riskgate's own namespace.
runtimeGuard:
  enabled: true
  # For the edits that are admitted if the webhook does not answer. A clinical edit has webhook.timeoutSeconds.
  timeoutSeconds: 3

metrics:
  # Both need the Prometheus Operator's CRDs.
  serviceMonitor: false
  alertRules: false
  # Labels by which your Prometheus selects them.
  labels: {}
  # Three series for each monitor, which name its site. Most of the dashboard needs them.
  perMonitor: true
  # A ConfigMap with a Grafana dashboard, labelled for Grafana's sidecar.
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

# Leave this as it is. Without it, the chart knows that `helm upgrade --reuse-values` has kept an older chart's defaults.
valuesVersion: 2
