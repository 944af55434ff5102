name: vitni
description: Runs the vitni gate or an audit of receipts, and writes the report to the job summary
inputs:
  command:
    description: gate or audit
    default: gate
  keys:
    description: The path of the keyring. Take it from where the change under test cannot write
    required: true
  approver:
    description: For gate, the performer who must have accepted the whole set of checks
  files:
    description: Journals or bundles, one path a line; gate takes one. By default .vitni/journal.jsonl
  args:
    description: Further arguments, one a line
  working-directory:
    description: The folder with vitni.toml
    default: .
  binary:
    description: An installed vitni-verify. By default it is built from this action's source, with cargo
outputs:
  verdict:
    description: READY, REJECTED or BLOCKED from gate; VALID or REJECTED from audit; or ERROR
    value: ${{ steps.vitni.outputs.verdict }}
runs:
  using: composite
  steps:
    - id: vitni
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_KEYS: ${{ inputs.keys }}
        INPUT_APPROVER: ${{ inputs.approver }}
        INPUT_FILES: ${{ inputs.files }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_BINARY: ${{ inputs.binary }}
      run: bash "$GITHUB_ACTION_PATH/scripts/action"
