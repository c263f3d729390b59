# For .github/workflows/. It checks plain manifests, and shows each finding beside its line.
name: riskgate check
on: pull_request
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      # Set the repository variables RISKGATE_ARCHIVE_URL and RISKGATE_ARCHIVE_SHA256 to the release that you have reviewed.
      - name: Install riskgate
        env:
          RISKGATE_ARCHIVE_URL: ${{ vars.RISKGATE_ARCHIVE_URL }}
          RISKGATE_ARCHIVE_SHA256: ${{ vars.RISKGATE_ARCHIVE_SHA256 }}
        run: |
          : "${RISKGATE_ARCHIVE_URL:?is not set}" "${RISKGATE_ARCHIVE_SHA256:?is not set}"
          folder=$(mktemp -d "$RUNNER_TEMP/riskgate.XXXXXX")
          curl --fail --silent --show-error --location --retry 3 --output "$folder/riskgate.tar.gz" "$RISKGATE_ARCHIVE_URL"
          echo "$RISKGATE_ARCHIVE_SHA256  $folder/riskgate.tar.gz" | sha256sum -c -
          tar -xzf "$folder/riskgate.tar.gz" -C "$folder" riskgate
          echo "$folder" >> "$GITHUB_PATH"
      - run: riskgate policy test policy-cases
      - run: riskgate check clusters --policy policy.yaml --base "origin/$GITHUB_BASE_REF" -o github
