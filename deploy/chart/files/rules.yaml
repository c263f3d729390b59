# The RBAC rules that each feature needs. templates/rbac.yaml grants those of the features in use.
live:
  - {apiGroups: [apps], resources: [deployments], verbs: [list, watch]}
  - {apiGroups: [""], resources: [configmaps, pods], verbs: [list, watch]}
  - {apiGroups: [samd.tirosh.ai], resources: [riskmonitors], verbs: [list, watch]}
controller:
  - {apiGroups: [samd.tirosh.ai], resources: [riskmonitors/status], verbs: [patch]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
record:
  - {apiGroups: [samd.tirosh.ai], resources: [riskrecords], verbs: [get, list, create, patch]}
lease:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: ["{{ .name }}"], verbs: [get, patch]}
policy:
  - {apiGroups: [samd.tirosh.ai], resources: [thresholdpolicies], verbs: [list, watch]}
  - {apiGroups: [samd.tirosh.ai], resources: [thresholdpolicies/status], resourceNames: ["{{ .policy }}"], verbs: [patch]}
secret:
  - {apiGroups: [""], resources: [secrets], resourceNames: ["{{ .secret }}"], verbs: [get, patch]}
caBundle:
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: ["{{ .name }}"]
    verbs: [get, patch]
