# Copy into .pre-commit-config.yaml. It needs riskgate on PATH.
repos:
  - repo: local
    hooks:
      - id: riskgate
        name: riskgate check
        language: system
        # The whole folder, since a change to the policy can break a monitor that the commit does not touch.
        entry: riskgate check clusters --policy policy.yaml --base HEAD
        pass_filenames: false
        types_or: [yaml, json]
