# To review and apply changes, add review.yml and apply.yml from examples/pull-request.
name: Nightly

on:
  schedule:
    - cron: "17 6 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Not the group of apply.yml: a change that waits there for approval must not hold up a freeze.
concurrency:
  group: nightly
  cancel-in-progress: false

defaults:
  run:
    shell: bash

env:
  PENTEST_BASE_URL: ${{ vars.PENTEST_BASE_URL }}
  PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
  PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
  PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}

jobs:
  # Suspends each schedule from 48 hours before a freeze, and writes it again afterwards.
  freezes:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    # It holds a key with the User role. Give it no required reviewers, and allow only the branch main.
    environment: pentest-nightly
    env:
      PENTEST_API_KEY: ${{ secrets.PENTEST_API_KEY }}
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: pulumi/actions@v6
        with:
          pulumi-version: 3.260.0
      # What was merged since may still wait for approval.
      - name: Go back to the commit and the config that were last applied
        run: |
          applied=$(pulumi stack history --stack prod --json --page-size 100 |
            node -p 'JSON.parse(fs.readFileSync(0)).find((run) => run.kind === "update").environment["git.head"]')
          git merge-base --is-ancestor "$applied" HEAD ||
            { echo "The last apply was of $applied, which is not on this branch." >&2; exit 1; }
          git checkout --quiet --detach "$applied"
          pulumi config refresh --stack prod --force
      - run: npm ci
      # Only schedules are targeted, so nothing else is launched, changed or checked.
      - name: Apply the schedules
        run: |
          apply() { pulumi up --stack prod --yes --skip-preview --continue-on-error --target "$1"; }
          apply '**:Schedule::**' && exit
          # Some failures end a whole run, so each schedule gets one of its own.
          pulumi stack export --stack prod |
            node -p 'JSON.parse(fs.readFileSync(0)).deployment.resources.filter(({ type }) => type.endsWith(":Schedule")).map(({ urn }) => urn).join("\n")' |
            while read -r urn; do apply "$urn" < /dev/null || true; done
          exit 1

  # Every reader of the repository can see this job's log and summary, and so the weaknesses and the gaps.
  check:
    needs: freezes
    if: ${{ !cancelled() }}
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
      # No refresh first: that would take the portal's edits into state, and leave nothing to report.
      - name: Grade the portal's edits, and the freezes
        run: |
          pulumi stack export --stack prod |
            npx --no -- pulumi-pentest drift --format markdown --strict --fail-on danger >> "$GITHUB_STEP_SUMMARY"
      - name: Check that every schedule ran
        if: ${{ !cancelled() }}
        run: npx --no -- pulumi-pentest status --check --format markdown >> "$GITHUB_STEP_SUMMARY"
      - name: Check that every network was tested
        if: ${{ !cancelled() }}
        run: npx --no -- pulumi-pentest coverage inventory.csv --column prefix --max-age 30 --fail-on-gap
