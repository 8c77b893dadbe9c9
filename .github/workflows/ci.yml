name: CI

on:
  pull_request:
  merge_group:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # The container tests and the change of uid need root.
      - run: sudo -H env "PATH=$PATH" CI=true bash .ci/run

  # The change's own build of earnedpass judges the change.
  earnedpass:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    permissions:
      contents: read
      checks: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go mod download
      - uses: ./action/host

  # What the test job has only stand-ins for: the public base images, and macOS.
  example:
    strategy:
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Change the example, so that it is not skipped
        run: echo >>examples/count/count.sh
      - id: container
        if: runner.os == 'Linux'
        uses: ./
        with:
          working_directory: examples/count
          comment: "off"
      - id: host
        if: runner.os == 'macOS'
        uses: ./action/host
        with:
          working_directory: examples/count
          comment: "off"
      - run: test "$VERDICT" = PASS
        env:
          VERDICT: ${{ steps.container.outputs.verdict || steps.host.outputs.verdict }}
