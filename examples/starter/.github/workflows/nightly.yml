name: Nightly

# GitHub may delay or drop a scheduled run, or disable it. Set the secret HEARTBEAT_URL to notice that.
on:
  schedule:
    - cron: "17 13 * * *" # In UTC. Choose an hour when no site's window is open.
  workflow_dispatch:

permissions:
  contents: read

env:
  PENTEST_BASE_URL: ${{ vars.PENTEST_BASE_URL }}
  PENTEST_API_KEY: ${{ secrets.PENTEST_READ_ONLY_KEY }}
  PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
  PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
  PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}

jobs:
  # Moves the schedules' lines past freezes, and restores the schedules that `pulumi-pentest enable` has re-enabled.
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

  # Every reader of the repository can see this job's log and summary, and so the weaknesses and the gaps.
  check:
    needs: reconcile
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - name: Grade the portal's edits
        run: npx --no -- pulumi-pentest drift --stack prod --strict --fail-on danger >> "$GITHUB_STEP_SUMMARY"
      - name: Check the runs, the rules and the deadlines
        if: ${{ !cancelled() }}
        run: >-
          npx --no -- pulumi-pentest status --check --rules Pulumi.yaml --fix-within critical=7,high=30
          --inventory sites.csv --column prefix --owner-column owner --format markdown >> "$GITHUB_STEP_SUMMARY"
      - name: Check that every network was tested
        if: ${{ !cancelled() }}
        run: >-
          npx --no -- pulumi-pentest coverage sites.csv --column prefix --exclude do-not-scan.txt
          --rules Pulumi.yaml --max-age 15 --fail-on-gap
      - name: Ping the heartbeat
        if: ${{ !cancelled() && env.HEARTBEAT_URL != '' }}
        env:
          HEARTBEAT_URL: ${{ secrets.HEARTBEAT_URL }}
        run: curl -fsS --retry 3 --max-time 30 --output /dev/null "$HEARTBEAT_URL"
