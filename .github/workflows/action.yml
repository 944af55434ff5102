name: action

on:
  pull_request:
    paths: [action.yml, scripts/action]

permissions:
  contents: read

jobs:
  audit-the-sample:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
      - id: vitni
        uses: ./
        with:
          command: audit
          files: examples/receipts.jws
          keys: examples/keys.json
      - run: test "$VERDICT" = VALID
        env:
          VERDICT: ${{ steps.vitni.outputs.verdict }}
