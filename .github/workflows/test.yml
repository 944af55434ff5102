name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      # Side by side, so that our linters do not see the other repositories' files.
      - uses: actions/checkout@v4
        with:
          path: project
      - name: Fetch the published conformance vectors
        uses: actions/checkout@v4
        with:
          repository: Daily-Nerd/vitni
          ref: 068ac7826705376ae7c159dc2ecc84f58c8af769
          sparse-checkout: conformance/vectors
          path: published
      - name: Fetch the RFC 8785 sample files
        uses: actions/checkout@v4
        with:
          repository: cyberphone/json-canonicalization
          sparse-checkout: testdata
          path: jcs
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      # A fixed release, since each new one brings new lints.
      - run: |
          rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt
          rustup default 1.95
      - run: project/scripts/test
        env:
          VITNI_SUITE: published/conformance/vectors
          JCS_TESTDATA: jcs/testdata

  minimum-rust:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - name: Check with the Rust version that Cargo.toml states
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal
          cargo "+$version" check --locked --workspace
