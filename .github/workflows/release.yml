# Builds each platform on its own runner, and attaches the files to a draft release. See CONTRIBUTING.md.
name: release
on:
  push:
    tags: ["v*"]
permissions:
  contents: read
jobs:
  build:
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, steps: archive image}
          - {runner: ubuntu-24.04-arm, steps: archive image}
          - {runner: macos-15, steps: archive}
          - {runner: macos-15-intel, steps: archive}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Install the Rust that rust-toolchain.toml names
        run: rustup toolchain install
      - name: Install GNU tar
        if: runner.os == 'macOS'
        run: command -v gtar || brew install gnu-tar
      - run: scripts/release.sh --tag "$GITHUB_REF_NAME" --output dist ${{ matrix.steps }}
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  draft:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: azure/setup-helm@v4
        with:
          version: v4.2.0
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      # Set the repository variable RELEASE_BASE_URL if users will download the files from somewhere else.
      - name: Add the chart, the krew manifest and the checksums
        env:
          BASE_URL: ${{ vars.RELEASE_BASE_URL || format('{0}/{1}/releases/download', github.server_url, github.repository) }}
        run: scripts/release.sh --tag "$GITHUB_REF_NAME" --output dist --base-url "${BASE_URL%/}/$GITHUB_REF_NAME" chart gather
      - name: Create the draft
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --title "riskgate $GITHUB_REF_NAME" --notes "" dist/*
