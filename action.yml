name: Tallybook gate
description: Passes only if the pull request's head is proven, and writes the verdict to the job's summary

inputs:
  run-checks:
    description: Whether to run the checks that no receipt proves. This runs the pull request's code
    default: "false"
  binary:
    description: An installed tallybook, outside the checkout. Without it, the action builds its own source with cargo
    default: ""

runs:
  using: composite
  steps:
    - name: Gate the pull request
      shell: bash
      # An expression inside `run` would let a pull request's text become shell code.
      env:
        GATE_HEAD: ${{ github.event.pull_request.head.sha }}
        GATE_BASE: ${{ github.event.pull_request.base.ref }}
        GATE_BODY: ${{ github.event.pull_request.body }}
        GATE_RUN_CHECKS: ${{ inputs.run-checks }}
        GATE_BINARY: ${{ inputs.binary }}
      run: '"$GITHUB_ACTION_PATH/scripts/action"'
