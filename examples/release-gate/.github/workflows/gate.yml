name: Release gate

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

# A second release would cancel the first one's pentest, so it waits.
concurrency:
  group: release-gate
  cancel-in-progress: false

defaults:
  run:
    shell: bash

jobs:
  gate:
    # The agent attacks from where its script runs: use a runner inside the staging network.
    runs-on: self-hosted
    timeout-minutes: 200
    env:
      PENTEST_BASE_URL: ${{ vars.PENTEST_BASE_URL }}
      PENTEST_API_KEY: ${{ secrets.PENTEST_API_KEY }}
      PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
      VERSION: ${{ github.ref_name }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: pulumi/actions@v6
      - run: npm ci
      - name: Launch
        run: pulumi up --stack staging --config version="$VERSION" --yes
      - name: Start the agent
        run: |
          url=$(pulumi stack output --stack staging --show-secrets agent_script_url)
          script=$(curl -fsS "$url")
          bash <<< "$script"
      - name: Wait for the verdict
        run: |
          id=$(pulumi stack output --stack staging opId)
          npx --no -- pulumi-pentest wait "$id" --fail-on high --timeout 180 --reports reports \
            --format markdown >> "$GITHUB_STEP_SUMMARY"
      - name: Leave no attack running
        if: ${{ failure() || cancelled() }}
        run: npx --no -- pulumi-pentest stop "$(pulumi stack output --stack staging opId)"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: reports
          path: reports
