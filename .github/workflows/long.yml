name: Long

on:
  schedule:
    - cron: "17 3 * * 6"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    uses: ./.github/workflows/command.yml
    with:
      runner: ${{ matrix.runner }}
      command: tools/bazel test --config=long --keep_going //...

  fuzz:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    uses: ./.github/workflows/command.yml
    with:
      runner: ${{ matrix.runner }}
      command: tools/bazel run //fuzz:continuous -- --seconds 3600 --state fuzzed
      keep: fuzzed/findings

  build-windows:
    uses: ./.github/workflows/command.yml
    with:
      runner: ubuntu-24.04
      command: |
        tools/bazel build //tests/vendor/systems:{clang_cl,mingw_clang,mingw_gcc}_conformance
        mkdir programs
        cp bazel-bin/tests/vendor/systems/*.exe programs
      upload: programs

  # The programs that the long suite runs under Wine, on Windows itself.
  test-windows:
    needs: build-windows
    runs-on: windows-2025
    steps:
      - uses: actions/checkout@v7 # For the fuzzers' corpora.
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: outputs
          path: programs
      - shell: bash
        run: for program in programs/*.exe; do "$program"; done
