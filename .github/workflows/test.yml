name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        image: ["debian:12", "debian:13"]
    uses: ./.github/workflows/command.yml
    with:
      runner: ${{ matrix.runner }}
      image: ${{ matrix.image }}
      command: |
        .ci/run
        tools/bazel run //tools:evidence

  # A job of its own, so that nothing else runs beside it.
  bench:
    uses: ./.github/workflows/command.yml
    with:
      runner: ubuntu-24.04-arm
      command: tools/bazel run //bench
