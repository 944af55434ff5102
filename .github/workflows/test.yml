name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: 0

jobs:
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      # Side by side, so that our linters do not see the other repositories' files.
      - uses: actions/checkout@v7
        with:
          path: project
      - name: Fetch the published conformance vectors
        uses: actions/checkout@v7
        with:
          repository: Daily-Nerd/vitni
          ref: 068ac7826705376ae7c159dc2ecc84f58c8af769
          sparse-checkout: conformance/vectors
          path: published
      - name: Fetch the RFC 8785 sample files
        uses: actions/checkout@v7
        with:
          repository: cyberphone/json-canonicalization
          ref: 19d51d7fe467d4706a3ff08adf8a748f29fc21e0
          sparse-checkout: testdata
          path: jcs
      - uses: actions/setup-node@v7
        with:
          node-version: 20
      # A fixed release, since each new one brings new lints.
      - run: |
          rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt
          rustup default 1.95
      - run: sudo apt-get update && sudo apt-get install --yes --no-install-recommends nginx jq
      - run: project/scripts/test
        env:
          VITNI_SUITE: published/conformance/vectors
          JCS_TESTDATA: jcs/testdata

  # The linters and the JavaScript are the same everywhere, so these run what needs only Rust.
  other-systems:
    strategy:
      fail-fast: false
      matrix:
        system: [macos-latest, windows-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
      - run: |
          rustup toolchain install 1.95 --profile minimal --component clippy --no-self-update
          rustup default 1.95
      - run: cargo clippy --locked --all-targets -- -D warnings
      - run: cargo test --locked --no-fail-fast
