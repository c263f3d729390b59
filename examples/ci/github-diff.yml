# Copy to .github/workflows/, and post-comment.sh to ci/. For Argo CD and Flux: one comment shows what will be deployed.
name: riskgate diff
on: pull_request
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: riskgate-diff-${{ github.event.number }}
  cancel-in-progress: true
jobs:
  diff:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: azure/setup-helm@v4
        with:
          version: v3.19.4 # The one in your Argo CD: Helm 3 and 4 merge values differently.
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
      - run: >-
          riskgate diff --base "origin/$GITHUB_BASE_REF" --policy policy.yaml
          -o markdown --full-report "$RUNNER_TEMP/full.md" > "$RUNNER_TEMP/comment.md"
      - if: ${{ !cancelled() }}
        env:
          TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: bash ci/post-comment.sh github "$RUNNER_TEMP/comment.md"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: riskgate-diff
          path: ${{ runner.temp }}/full.md
