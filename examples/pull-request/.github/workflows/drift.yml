name: Drift

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  drift:
    runs-on: ubuntu-latest
    env:
      PENTEST_BASE_URL: ${{ vars.PENTEST_BASE_URL }}
      PENTEST_API_KEY: ${{ secrets.PENTEST_READ_ONLY_KEY }}
      PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
      PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
      PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: pulumi/actions@v6
        with:
          pulumi-version: 3.260.0
      - run: npm ci
      # No refresh first: that would take the portal's edits into state, and leave nothing to report.
      - name: Grade the portal's edits
        run: |
          pulumi stack export --stack prod |
            npx --no -- pulumi-pentest drift --format markdown --strict --fail-on caution >> "$GITHUB_STEP_SUMMARY"
