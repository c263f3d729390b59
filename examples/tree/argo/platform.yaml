apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: platform
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example/hospital/cd.git
    path: examples/tree/argo/apps
    directory:
      recurse: true
  destination:
    name: in-cluster
    namespace: argocd
