name: Apply in the window

# For a stack whose guardrails have windows: pull requests are merged by day, and this applies them at night. Set the
# repository variable APPLY_IN_WINDOW to true, which also switches apply.yml off.
on:
  schedule:
    # In UTC. Choose a time that is inside your window in summer and in winter, with room for the longest
    # maximumRunTime. If GitHub starts it too late, the guardrail refuses the launch and the next night tries again.
    - cron: "13 21 * * 1-5"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: apply
  cancel-in-progress: false

defaults:
  run:
    shell: bash

jobs:
  apply:
    if: vars.APPLY_IN_WINDOW == 'true'
    runs-on: ubuntu-latest
    # Limited to main, and without required reviewers, as nobody is awake. The pull request was the approval.
    environment: pentest
    env:
      PENTEST_BASE_URL: ${{ vars.PENTEST_BASE_URL }}
      PENTEST_API_KEY: ${{ secrets.PENTEST_API_KEY }}
      PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
      PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
      PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
      PULUMI_EXPERIMENTAL: "true" # For --save-plan and --plan.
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
      # Hours have passed since the review, and the refresh below would take in the portal's edits unread.
      - name: Stop if the portal has changed something dangerous
        run: |
          pulumi stack export --stack prod |
            npx --no -- pulumi-pentest drift --format markdown --fail-on danger >> "$GITHUB_STEP_SUMMARY"
      - name: Save a plan, and review it
        run: |
          pulumi preview --stack prod --refresh --json --show-sames --show-replacement-steps \
            --save-plan plan.json > preview.json || status=$?
          npx --no -- pulumi-pentest review preview.json --format markdown >> "$GITHUB_STEP_SUMMARY"
          exit "${status:-0}"
      - name: Apply the plan
        run: |
          # After "violates plan", Pulumi prints the inputs that differ, even secret ones.
          pulumi up --stack prod --refresh --plan plan.json --diff --yes 2>&1 |
            sed -u '/violates plan/,$ { /violates plan/!d; s/violates plan.*/violates plan. Save a new one./; }'
