name: Apply

on:
  push:
    branches: [main]

permissions:
  contents: read

# One run at a time, and never cut short. A newer run takes the place of one that waits, and applies its changes too.
concurrency:
  group: apply
  cancel-in-progress: false

defaults:
  run:
    shell: bash

env:
  PENTEST_BASE_URL: ${{ vars.PENTEST_BASE_URL }}
  PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
  PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
  PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
  PULUMI_EXPERIMENTAL: "true" # For --save-plan and --plan.

jobs:
  plan:
    if: vars.APPLY_IN_WINDOW != 'true'
    runs-on: ubuntu-latest
    env:
      PENTEST_API_KEY: ${{ secrets.PENTEST_READ_ONLY_KEY }}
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
      - name: Save a plan, and review it
        run: |
          pulumi preview --stack prod --refresh --json --show-sames --show-replacement-steps \
            --save-plan plan.json > preview.json || status=$?
          npx --no -- pulumi-pentest review preview.json --format markdown >> "$GITHUB_STEP_SUMMARY"
          exit "${status:-0}"
      - uses: actions/upload-artifact@v4
        with:
          name: plan
          path: plan.json # Every reader of the repository can fetch it. Its secrets are encrypted.
          retention-days: 7

  apply:
    needs: plan
    runs-on: ubuntu-latest
    # Only this environment holds the key that can launch. Its required reviewers, if your GitHub plan has
    # them, approve the plan's summary.
    environment: pentest
    env:
      PENTEST_API_KEY: ${{ secrets.PENTEST_API_KEY }}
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
      - uses: actions/download-artifact@v4
        with:
          name: plan
      # Pulumi refuses any step that the plan does not have. Its own preview finds them before any is taken.
      - name: Apply the plan
        run: |
          # After "violates plan", Pulumi prints the inputs that differ, even secret ones.
          pulumi up --stack prod --refresh --plan plan.json --diff --yes 2>&1 |
            sed -u '/violates plan/,$ { /violates plan/!d; s/violates plan.*/violates plan. Save a new one./; }'
