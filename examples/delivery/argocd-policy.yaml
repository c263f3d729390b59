# The policy has an Application of its own, so that no site's refusal can hold back a recall.
# Each site has one too: see ../gitops/apps/templates/applications.yaml.
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: policy
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example/hospital/cd.git
    path: policy
  destination:
    name: in-cluster
  syncPolicy:
    automated: {}
