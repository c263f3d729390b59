apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: thresholdpolicies.samd.tirosh.ai
spec:
  group: samd.tirosh.ai
  names:
    kind: ThresholdPolicy
    listKind: ThresholdPolicyList
    plural: thresholdpolicies
    singular: thresholdpolicy
  scope: Cluster
  versions:
    - additionalPrinterColumns:
        - jsonPath: ".status.conditions[?(@.type==\"Ready\")].status"
          name: Ready
          type: string
        - jsonPath: ".status.digest"
          name: Digest
          type: string
        - jsonPath: ".metadata.creationTimestamp"
          name: Age
          type: date
      name: v1alpha1
      schema:
        openAPIV3Schema:
          description: Says which RiskMonitors, and which changes to them, are allowed.
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: The same as a policy file's. riskgate's webhook checks it.
              properties:
                alertRate:
                  description: How `riskgate alerts` compares a site's alerts with its release's validation. It decides no write.
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                approvals:
                  description: The signatures, which `riskgate policy approve` writes.
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                approvers:
                  description: Who must sign this policy before it is in force. Left out, nobody.
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                channels:
                  description: The rollout channels that a monitor may be on, by name.
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                enforcement:
                  description: The most that any rule but schema may do. Use warn or audit to try a policy out.
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                exceptions:
                  description: Approved departures from the rules, each for a limited time.
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                recalls:
                  description: Versions that must no longer be used, on any channel or site.
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                releases:
                  description: Combinations that were validated together. The first match counts.
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                rules:
                  description: The hospital's own rules.
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
                sites:
                  description: The sites that a monitor may serve, by siteId. Left out, any site is allowed.
                  nullable: true
                  x-kubernetes-preserve-unknown-fields: true
              type: object
              x-kubernetes-preserve-unknown-fields: true
            status:
              default:
                observedGeneration: -1
              description: Whether this policy is in force. It stays empty if no server follows it.
              properties:
                approvals:
                  description: Who approved the policy in force, when and why.
                  items:
                    properties:
                      at:
                        type: string
                      by:
                        type: string
                      reason:
                        type: string
                    type: object
                  type: array
                conditions:
                  description: Ready, which is True while this spec is in force.
                  items:
                    properties:
                      lastTransitionTime:
                        type: string
                      message:
                        type: string
                      observedGeneration:
                        type: integer
                      reason:
                        type: string
                      status:
                        type: string
                      type:
                        type: string
                    type: object
                  type: array
                digest:
                  description: The digest of the policy in force. Unless Ready is True, that is an earlier one.
                  type: string
                observedGeneration:
                  description: The generation of the spec that this status describes.
                  type: integer
                trustedContent:
                  description: The content of the policy in force, if the server was told to take that unsigned.
                  type: string
              type: object
              x-kubernetes-preserve-unknown-fields: true
          type: object
      served: true
      storage: true
      subresources:
        status: {}
