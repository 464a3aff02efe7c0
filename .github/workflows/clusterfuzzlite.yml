# Fuzzes each pull request briefly, and main for an hour every night. Its images are x86-64 only.
name: ClusterFuzzLite

on:
  pull_request:
  schedule:
    - cron: "43 2 * * *"
  workflow_dispatch:

permissions:
  actions: read # The corpus is an artifact of earlier runs.
  contents: read

jobs:
  fuzz:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        sanitizer: [address, undefined]
    steps:
      # Without a checkout, the actions miss base_os_version in project.yaml.
      - &checkout
        uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: c++
          sanitizer: ${{ matrix.sanitizer }}
          github-token: ${{ github.token }}
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          sanitizer: ${{ matrix.sanitizer }}
          github-token: ${{ github.token }}
          mode: ${{ github.event_name == 'pull_request' && 'code-change' || 'batch' }}
          fuzz-seconds: ${{ github.event_name == 'pull_request' && 300 || 3600 }}

  # Batch fuzzing requires it, or the corpus grows without bound.
  prune:
    if: ${{ !cancelled() && github.event_name != 'pull_request' }}
    needs: fuzz
    runs-on: ubuntu-24.04
    steps:
      - *checkout
      - uses: google/clusterfuzzlite/actions/build_fuzzers@v1
        with:
          language: c++
          github-token: ${{ github.token }}
      - uses: google/clusterfuzzlite/actions/run_fuzzers@v1
        with:
          github-token: ${{ github.token }}
          mode: prune
          fuzz-seconds: 600
