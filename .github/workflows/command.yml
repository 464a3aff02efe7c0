# What the other workflows share: one command, run in a checkout on Debian.
name: Command

on:
  workflow_call:
    inputs:
      runner:
        type: string
        required: true
      image:
        type: string
        default: debian:13
      command:
        type: string
        required: true
      keep:
        description: Files to upload if the command fails.
        type: string
        default: bazel-out/*/testlogs/**/test.log
      upload:
        description: Files to upload as the artifact "outputs" if the command succeeds.
        type: string
        default: ""

permissions:
  contents: read

jobs:
  run:
    runs-on: ${{ inputs.runner }}
    container: ${{ inputs.image }}
    timeout-minutes: 360
    steps:
      - name: Install what the checkout and tools/bazel need first
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates curl git
          git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - uses: dtolnay/rust-toolchain@v1
        with:
          toolchain: "1.100"
          components: clippy, rustfmt
      - name: Describe the CPU
        run: lscpu
      - name: Run
        env:
          COMMAND: ${{ inputs.command }}
        run: bash -e -o pipefail -c "$COMMAND"
      - if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: failure-${{ inputs.runner }}-${{ job.container.id }}
          path: ${{ inputs.keep }}
      - if: inputs.upload != ''
        uses: actions/upload-artifact@v7
        with:
          name: outputs
          path: ${{ inputs.upload }}
          if-no-files-found: error
