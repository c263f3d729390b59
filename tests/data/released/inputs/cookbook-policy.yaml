# Custom rules to copy into your own policy. `riskgate policy test examples/cookbook` runs their cases.
apiVersion: samd.tirosh.ai/v1alpha1
kind: ThresholdPolicy
metadata:
  name: cookbook
spec:
  channels:
    staging: {}
    prod: {}
  recalls:
    - {name: CAPA-71, reason: Under-scores patients with missing oximetry, modelVersions: [risk-24h-1.3.0]}
  rules:
    # Stopping a monitor altogether is a matter for `protect`, so 0 passes.
    - id: two-replicas
      channels: [prod]
      expression: object.spec.?desiredReplicas.orValue(2) != 1
      message: prod runs on at least two replicas
      field: spec.desiredReplicas

    - id: owner
      expression: object.metadata.?labels[?'owner'].orValue('') != ''
      message: every monitor needs the label owner
      field: metadata.labels[owner]

    - id: digests-only
      channels: [prod]
      expression: object.spec.desiredImageTag.startsWith('sha256:')
      message: prod runs only images that are pinned by digest
      messageExpression: "'prod runs only images that are pinned by digest, and ' + object.spec.desiredImageTag + ' is a tag'"
      field: spec.desiredImageTag

    # Sunday is day 0 of the week, and January is month 0.
    - id: freeze
      channels: [prod]
      expression: >-
        !change.clinical || (oldRecalled && !recalled) || !(
          now.getDayOfWeek('Asia/Seoul') in [0, 6] ||
          (now.getMonth('Asia/Seoul') == 11 && now.getDate('Asia/Seoul') >= 24))
      message: no clinical change at the weekend or from 24 December on, except to leave a recall

    - id: gitops-only
      channels: [prod]
      operations: [create, update, delete]
      expression: >-
        user.name == 'system:serviceaccount:argocd:argocd-application-controller' ||
        'on-call' in user.groups
      message: only the GitOps controller, or whoever is on call, may edit prod
