apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: risk-prod
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example/hospital/cd.git
    path: examples/clusters/prod
  destination:
    name: in-cluster
    namespace: risk
