# Builds everything that users install, and attaches it to a draft release for a person to review.
# Nothing goes to crates.io, PyPI or npm. See docs/testing.md.
name: release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

env:
  CARGO_INCREMENTAL: 0
  RUSTUP_TOOLCHAIN: "1.95"

defaults:
  run:
    shell: bash

jobs:
  binary-and-wheel:
    strategy:
      fail-fast: false
      matrix:
        include:
          # Linux builds in manylinux images, so that the results need only glibc 2.28.
          - target: x86_64-unknown-linux-gnu
            system: ubuntu-24.04
            container: quay.io/pypa/manylinux_2_28_x86_64
          - target: aarch64-unknown-linux-gnu
            system: ubuntu-24.04-arm
            container: quay.io/pypa/manylinux_2_28_aarch64
          - target: x86_64-apple-darwin
            system: macos-15-intel
          - target: aarch64-apple-darwin
            system: macos-15
          - target: x86_64-pc-windows-msvc
            system: windows-latest
    runs-on: ${{ matrix.system }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    env:
      ARCHIVE: vitni-verify-${{ github.ref_name }}-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - if: ${{ !matrix.container }}
        uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - name: Find the image's Python, and install rustup
        if: ${{ matrix.container }}
        run: |
          curl --proto =https --fail --silent --show-error https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          printf '%s\n' /opt/python/cp313-cp313/bin "$HOME/.cargo/bin" >>"$GITHUB_PATH"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update

      - name: Build the binary, and try it
        run: |
          cargo install --locked --no-track --path vitni-verify --root "$ARCHIVE"
          test "$("$ARCHIVE/bin/vitni-verify" --version)" = "vitni-verify ${GITHUB_REF_NAME#v}"
          cargo run --locked -p vitni-conformance -- --impl "$ARCHIVE/bin/vitni-verify" conformance/vectors
      - name: Pack the binary
        run: |
          mkdir release
          cp LICENSE vitni-verify/README.md "$ARCHIVE"
          scripts/notices vitni-verify >"$ARCHIVE/LICENSE-OTHERS"
          if [[ $RUNNER_OS == Windows ]]; then
            7z a "release/$ARCHIVE.zip" "$ARCHIVE"
          else
            tar -czf "release/$ARCHIVE.tar.gz" "$ARCHIVE"
          fi

      # The wheel uses Python's stable ABI, so one wheel serves every supported version.
      - name: Build the wheel, and try it
        run: |
          python -m pip install 'maturin>=1.9.4,<2'
          scripts/notices vitni-py >vitni-py/LICENSE-OTHERS
          maturin build --release --manifest-path vitni-py/Cargo.toml --out release
          python -m pip install --no-index release/*.whl
          cargo run --locked -p vitni-conformance -- --impl "python -P -m vitni" conformance/vectors

      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: release
          if-no-files-found: error

  # The package is WebAssembly and JavaScript, so one tarball serves every system.
  npm-tarball:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 24
          package-manager-cache: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - name: Build the tarball, and try it
        run: |
          scripts/build-wasm
          scripts/notices vitni-wasm wasm32-unknown-unknown >vitni-wasm/dist/LICENSE-OTHERS
          npm pack ./vitni-wasm
          npm install --prefix "$RUNNER_TEMP/try" "./vitni-wasm-${GITHUB_REF_NAME#v}.tgz"
          cargo run --locked -p vitni-conformance -- \
            --impl "$RUNNER_TEMP/try/node_modules/.bin/vitni-verify" conformance/vectors
      - uses: actions/upload-artifact@v7
        with:
          name: npm
          path: vitni-wasm-*.tgz
          if-no-files-found: error

  # Only this job may write, and it runs none of the project's code or dependencies.
  draft:
    needs: [binary-and-wheel, npm-tarball]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: |
          sha256sum vitni* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --title "$GITHUB_REF_NAME" \
            --notes "See CHANGELOG.md for what has changed." vitni* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
