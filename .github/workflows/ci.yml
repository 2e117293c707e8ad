name: CI

on:
  pull_request:
  push:
    branches: [main]
  # Each week the random tests get a new seed. A failure prints it.
  schedule:
    - cron: "23 3 * * 1"

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    name: CLI ${{ matrix.cli }}, SDK ${{ matrix.sdk }}, Node ${{ matrix.node }}
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          - { cli: 3.125.0, sdk: 3.248.0, node: "20.20" }
          - { cli: 3.260.0, sdk: 3.280.0, node: "24" }
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - uses: pulumi/actions@v7
        with:
          pulumi-version: ${{ matrix.cli }}
      - name: Install actionlint
        run: |
          go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
          echo "$(go env GOPATH)/bin" >> "$GITHUB_PATH"
      # Saved, since scripts/setup.js would otherwise put the locked SDK back.
      - name: Install the dependencies, with this SDK
        env:
          SDK: ${{ matrix.sdk }}
        run: npm install --ignore-scripts --save-dev --save-exact "@pulumi/pulumi@$SDK"
      - run: .ci/run
        env:
          TEST_SEED: ${{ github.event_name == 'schedule' && github.run_number || '' }}
