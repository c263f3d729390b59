# For .gitlab-ci.yml. It checks plain manifests, with a JUnit report.
# Set the CI/CD variables RISKGATE_ARCHIVE_URL and RISKGATE_ARCHIVE_SHA256 to the release that you have reviewed.
# RISKGATE_CI_IMAGE is an image with git, curl, tar and sha256sum.
.riskgate:
  image: $RISKGATE_CI_IMAGE
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: 0
  before_script:
    - ': "${RISKGATE_ARCHIVE_URL:?is not set}" "${RISKGATE_ARCHIVE_SHA256:?is not set}"'
    - folder=$(mktemp -d)
    - curl --fail --silent --show-error --location --retry 3 --output "$folder/riskgate.tar.gz" "$RISKGATE_ARCHIVE_URL"
    - echo "$RISKGATE_ARCHIVE_SHA256  $folder/riskgate.tar.gz" | sha256sum -c -
    - tar -xzf "$folder/riskgate.tar.gz" -C "$folder" riskgate
    - export PATH="$folder:$PATH"
    - git fetch origin "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"

riskgate-check:
  extends: .riskgate
  script:
    - riskgate policy test policy-cases
    - riskgate check clusters --policy policy.yaml --base "origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" -o junit > riskgate.xml
  artifacts:
    when: always
    reports:
      junit: riskgate.xml
