# To review and apply changes, add review.yml and apply.yml from examples/pull-request.
name: Nightly

on:
  schedule:
    - cron: "17 6 * * *"
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-latest
    env:
      PENTEST_BASE_URL: ${{ vars.PENTEST_BASE_URL }}
      PENTEST_API_KEY: ${{ secrets.PENTEST_READ_ONLY_KEY }}
      PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: pulumi/actions@v6
      - run: npm ci
      # No refresh first: that would take the portal's edits into state, and leave nothing to report.
      - name: Grade the portal's edits, and the coming week's freezes
        run: |
          pulumi stack export --stack prod |
            npx --no -- pulumi-pentest drift --format markdown --strict --fail-on caution >> "$GITHUB_STEP_SUMMARY"
      # Every reader of the repository can see the log, and so which networks are untested.
      - name: Check that every network was tested
        if: ${{ !cancelled() }}
        run: npx --no -- pulumi-pentest coverage inventory.csv --column prefix --max-age 30 --fail-on-gap
