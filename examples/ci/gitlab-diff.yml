# Add to the jobs of gitlab-ci.yml, and copy post-comment.sh to ci/. RISKGATE_CI_IMAGE then also needs helm, kustomize, bash and jq.
# RISKGATE_TOKEN is a project access token with the api scope. Without one, the report is in the log and the artifact.
riskgate-diff:
  extends: .riskgate
  script:
    - >-
      riskgate diff --base "origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" --policy policy.yaml
      -o markdown --full-report full.md > comment.md
  after_script:
    - TOKEN=$RISKGATE_TOKEN bash ci/post-comment.sh gitlab comment.md
  artifacts:
    when: always
    paths: [full.md]
