apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: risk-runtime
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://git.example/hospital/cd.git
    path: examples/demo
    directory:
      include: runtime.yaml
  destination:
    name: in-cluster
    namespace: risk
