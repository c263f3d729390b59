apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: riskrecords.samd.tirosh.ai
spec:
  group: samd.tirosh.ai
  names:
    kind: RiskRecord
    listKind: RiskRecordList
    plural: riskrecords
    singular: riskrecord
  scope: Cluster
  versions:
    - name: v1alpha1
      schema:
        openAPIV3Schema:
          description: A batch of riskgate's record of what each site ran. Read it with `riskgate record export`.
          properties:
            apiVersion:
              type: string
            kind:
              type: string
            metadata:
              type: object
            spec:
              properties:
                entries:
                  description: The lines of an open batch, each one JSON object.
                  maxLength: 131072
                  type: string
                gzip:
                  description: The lines of a full batch, with gzip and base64.
                  maxLength: 1310720
                  type: string
              type: object
              x-kubernetes-validations:
                - message: a batch has either entries or gzip
                  rule: has(self.entries) != has(self.gzip)
                - message: an open batch may only grow
                  rule: "!has(oldSelf.entries) || !has(self.entries) || self.entries.startsWith(oldSelf.entries)"
                - message: a full batch may not change
                  rule: "!has(oldSelf.gzip) || (has(self.gzip) && self.gzip == oldSelf.gzip)"
          required:
            - spec
          type: object
      served: true
      storage: true
