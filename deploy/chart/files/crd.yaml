apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: riskmonitors.samd.tirosh.ai
spec:
  group: samd.tirosh.ai
  names:
    kind: RiskMonitor
    listKind: RiskMonitorList
    plural: riskmonitors
    singular: riskmonitor
  scope: Namespaced
  versions:
    - additionalPrinterColumns:
        - jsonPath: ".spec.siteId"
          name: Site
          type: string
        - jsonPath: ".spec.rolloutChannel"
          name: Channel
          type: string
        - jsonPath: ".spec.highRiskThreshold"
          name: Threshold
          type: number
        - jsonPath: ".status.conditions[?(@.type==\"Ready\")].status"
          name: Ready
          type: string
        - jsonPath: ".status.conditions[?(@.type==\"Ready\")].reason"
          name: Reason
          type: string
        - jsonPath: ".metadata.creationTimestamp"
          name: Age
          type: date
        - jsonPath: ".status.policyFindings[0].rule"
          name: Breaks
          priority: 1
          type: string
        - jsonPath: ".spec.desiredModelVersion"
          name: Model
          priority: 1
          type: string
        - jsonPath: ".spec.desiredImageTag"
          name: Image
          priority: 1
          type: string
      name: v1alpha1
      schema:
        openAPIV3Schema:
          description: Says which model, image, preprocessing and alert threshold a hospital-at-home site should run.
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              description: What the site should run.
              properties:
                desiredImageTag:
                  description: The tag or sha256 digest of the image that the runtime should run.
                  maxLength: 128
                  pattern: "^([A-Za-z0-9_][A-Za-z0-9._-]*|sha256:[a-f0-9]{64})$"
                  type: string
                desiredModelVersion:
                  description: The risk model that the runtime should have loaded.
                  maxLength: 253
                  minLength: 1
                  pattern: "^[^\\x00-\\x20\\x7f-\\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]+$"
                  type: string
                desiredPolicyVersion:
                  description: The version of the alerting policy that the runtime should have loaded.
                  maxLength: 253
                  minLength: 1
                  pattern: "^[^\\x00-\\x20\\x7f-\\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]+$"
                  type: string
                desiredPreprocessingVersion:
                  description: The signal preprocessing that the runtime should use.
                  maxLength: 253
                  minLength: 1
                  pattern: "^[^\\x00-\\x20\\x7f-\\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]+$"
                  type: string
                desiredReplicas:
                  description: How many replicas the Deployment should ask for. Left out, they are not compared.
                  maximum: 2147483647
                  minimum: 0
                  type: integer
                highRiskThreshold:
                  description: The score above which a patient counts as high risk. Raising it flags fewer patients.
                  exclusiveMinimum: true
                  maximum: 1
                  minimum: 0
                  type: number
                rolloutChannel:
                  description: The channel of the threshold policy that governs this monitor, such as dev or prod.
                  maxLength: 63
                  pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"
                  type: string
                siteId:
                  description: The hospital-at-home site. It cannot change once the monitor exists.
                  maxLength: 63
                  pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"
                  type: string
                sourceRevision:
                  description: The revision of the CD repository that this spec comes from.
                  maxLength: 253
                  minLength: 1
                  pattern: "^[^\\x00-\\x20\\x7f-\\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]+$"
                  type: string
              required:
                - siteId
                - rolloutChannel
                - desiredModelVersion
                - desiredImageTag
                - desiredPolicyVersion
                - desiredPreprocessingVersion
                - highRiskThreshold
              type: object
            status:
              default:
                observedGeneration: -1
              description: How the runtime compares with the spec.
              properties:
                action:
                  description: What should happen next. riskgate never does it itself.
                  enum:
                    - rollout-runtime
                    - rollout-model
                    - apply-policy
                    - update-config
                    - scale-runtime
                    - restart-runtime
                    - investigate-runtime
                    - wait-for-rollout
                    - retry-observation
                    - none
                  type: string
                conditions:
                  description: Ready, the four versions, and the runtime's health, in that order.
                  items:
                    description: One aspect of the runtime.
                    properties:
                      lastTransitionTime:
                        description: When the status of this condition last changed, in RFC 3339 form.
                        type: string
                      message:
                        description: The reason, in words.
                        type: string
                      observedGeneration:
                        description: The generation of the spec that this condition describes.
                        type: integer
                      reason:
                        description: Why the condition has its status.
                        enum:
                          - InSync
                          - Applied
                          - Healthy
                          - WorkloadAvailable
                          - Recalled
                          - RuntimeDrift
                          - ScaledToZero
                          - RuntimeUnhealthy
                          - HealthCheckFailed
                          - RolloutStalled
                          - RolloutInProgress
                          - RestartPending
                          - NotReported
                          - RuntimeStateUnavailable
                        type: string
                      status:
                        description: Whether the condition holds. What was not observed is Unknown.
                        enum:
                          - "True"
                          - "False"
                          - Unknown
                        type: string
                      type:
                        description: The aspect that a condition describes.
                        enum:
                          - Ready
                          - ModelVersionApplied
                          - ImageTagApplied
                          - PolicyVersionApplied
                          - PreprocessingVersionApplied
                          - RuntimeHealthy
                        type: string
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    type: object
                  maxItems: 6
                  minItems: 6
                  type: array
                drifts:
                  description: Each field whose observed value is not the desired one.
                  items:
                    description: A field on which the runtime differs from the spec.
                    properties:
                      action:
                        description: What would remove this drift.
                        enum:
                          - rollout-runtime
                          - rollout-model
                          - apply-policy
                          - update-config
                          - scale-runtime
                          - restart-runtime
                          - investigate-runtime
                          - wait-for-rollout
                          - retry-observation
                          - none
                        type: string
                      desired:
                        description: The value in the spec.
                        type: string
                      field:
                        description: A field of the spec that is compared with the runtime.
                        enum:
                          - desiredModelVersion
                          - desiredImageTag
                          - desiredPolicyVersion
                          - desiredPreprocessingVersion
                          - highRiskThreshold
                          - rolloutChannel
                          - siteId
                          - desiredReplicas
                        type: string
                      observed:
                        description: The value that the runtime reports.
                        type: string
                    required:
                      - field
                      - desired
                      - observed
                      - action
                    type: object
                  type: array
                droppedPeriods:
                  description: How many older periods history no longer holds. The record has them.
                  type: integer
                history:
                  description: What the runtime has run, from the oldest of the last 16 periods. Only the controller writes it.
                  items:
                    description: A span in which the runtime stated the same versions and threshold.
                    properties:
                      changeRef:
                        description: The change reference of the monitor's change that asked for these values, if one did.
                        type: string
                      from:
                        description: When these values were first seen, in RFC 3339 form.
                        type: string
                      policyDigest:
                        description: The digest of the policy in force when the period began.
                        type: string
                      release:
                        description: The release that the running versions matched when the period began.
                        type: string
                      running:
                        description: What the runtime stated. A value that it did not state is left out.
                        properties:
                          highRiskThreshold:
                            type: number
                          imageDigest:
                            type: string
                          imageTag:
                            type: string
                          modelVersion:
                            type: string
                          policyVersion:
                            type: string
                          preprocessingVersion:
                            type: string
                        type: object
                      site:
                        description: The monitor's siteId.
                        type: string
                      sourceRevision:
                        description: The sourceRevision of that change.
                        type: string
                      unobserved:
                        description: The times in this period, or between it and the next, in which nothing was seen to run.
                        items:
                          description: A time in which nothing was seen to run.
                          properties:
                            from:
                              description: The last look before it.
                              type: string
                            reason:
                              description: "Why: NoPods, RolloutInProgress, RestartPending, RuntimeStateUnavailable, ControllerAway, Unsettled, or Various."
                              type: string
                            until:
                              description: The first look after it. Left out while it lasts.
                              type: string
                          required:
                            - from
                            - reason
                          type: object
                        type: array
                      until:
                        description: When they were last seen. Left out while the period lasts.
                        type: string
                    required:
                      - site
                      - from
                      - running
                      - policyDigest
                    type: object
                  type: array
                lastAppliedSourceRevision:
                  description: The sourceRevision of the last spec that was Ready.
                  type: string
                loaded:
                  description: What the pods were last seen to have read from the ConfigMap.
                  properties:
                    configMap:
                      type: string
                    deployment:
                      type: string
                    digest:
                      description: Of the values in the ConfigMap that are compared.
                      type: string
                    fields:
                      description: The fields whose keys the container that scores read. If it stops reading one, the runtime is Unknown.
                      items:
                        description: A field of the spec that is compared with the runtime.
                        enum:
                          - desiredModelVersion
                          - desiredImageTag
                          - desiredPolicyVersion
                          - desiredPreprocessingVersion
                          - highRiskThreshold
                          - rolloutChannel
                          - siteId
                          - desiredReplicas
                        type: string
                      type: array
                    startedBy:
                      description: Each pod that had started by this time, in RFC 3339 form, read those values.
                      type: string
                  required:
                    - deployment
                    - configMap
                    - digest
                    - startedBy
                  type: object
                observedGeneration:
                  description: The generation of the spec that this status describes.
                  type: integer
                policyDigest:
                  description: The digest of the policy that gave policyFindings. Only the controller writes it.
                  type: string
                policyFindings:
                  description: What the stored monitor breaks under today's policy. Only the controller writes it.
                  items:
                    description: A rule that the stored monitor breaks.
                    properties:
                      message:
                        description: What is wrong, and what would be accepted.
                        type: string
                      rule:
                        description: The id of a rule, such as threshold-range.
                        type: string
                      severity:
                        description: An error, unless the policy only warns of it or an exception covers it.
                        enum:
                          - note
                          - warning
                          - error
                        type: string
                    required:
                      - rule
                      - message
                    type: object
                  type: array
                requeue:
                  description: "Whether the monitor needs another look: true unless the action is none."
                  type: boolean
              type: object
              x-kubernetes-preserve-unknown-fields: true
          required:
            - spec
          type: object
      selectableFields:
        - jsonPath: ".spec.siteId"
        - jsonPath: ".spec.rolloutChannel"
        - jsonPath: ".spec.desiredModelVersion"
      served: true
      storage: true
      subresources:
        status: {}
