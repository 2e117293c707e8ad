name: Apply

on:
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      undo_portal_edits:
        description: Apply even if that undoes portal edits that attacked less
        type: boolean

permissions:
  contents: read

env:
  PENTEST_BASE_URL: ${{ vars.PENTEST_BASE_URL }}
  PENTEST_API_KEY: ${{ secrets.PENTEST_READ_ONLY_KEY }}
  PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
  PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
  PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}

jobs:
  # Puts a new hold or freeze in force at once. It is in no concurrency group, so it never waits for an approval.
  reconcile:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    # It holds a key with the User role. Allow it only the branch main, and give it no required reviewers.
    environment: pentest-reconcile
    env:
      PENTEST_API_KEY: ${{ secrets.PENTEST_API_KEY }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - name: Reconcile the schedules
        run: npx --no -- pulumi-pentest reconcile --stack prod

  plan:
    needs: reconcile
    # A schedule that fails there must not keep back the change that mends it.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - name: Review, and save the plan
        run: npx --no -- pulumi-pentest review --stack prod --save-plan plan.json >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v7
        with:
          name: plan
          path: plan.json # Every reader of the repository can fetch it. Its secrets are encrypted.
          retention-days: 7

  apply:
    needs: plan
    if: ${{ !cancelled() && needs.plan.result == 'success' }}
    runs-on: ubuntu-latest
    # Its required reviewers, if your GitHub plan has them, approve the summary of the job above.
    environment: pentest
    # One at a time, and never cut short. A newer run takes the place of one that queues, and has its changes too.
    concurrency:
      group: apply
      cancel-in-progress: false
    env:
      PENTEST_API_KEY: ${{ secrets.PENTEST_API_KEY }}
      UNDO: ${{ inputs.undo_portal_edits && 'yes' || '' }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - uses: actions/download-artifact@v8
        with:
          name: plan
      - name: Apply the plan
        run: npx --no -- pulumi-pentest apply --stack prod --plan plan.json ${UNDO:+--undo-portal-edits}
