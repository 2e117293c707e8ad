name: Release gate

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

# A second release would cancel the first one's pentest, so it waits. Without `queue`, a third would cancel the second.
concurrency:
  group: release-gate
  cancel-in-progress: false
  queue: max

defaults:
  run:
    shell: bash

jobs:
  gate:
    # The agent attacks from where its script runs: use a runner with Docker, inside the staging network.
    runs-on: self-hosted
    timeout-minutes: 200
    permissions:
      contents: read
      # Only for the upload of SARIF, which in a private repository also reads the workflow's run.
      security-events: write
      actions: read
    env:
      PENTEST_BASE_URL: ${{ vars.PENTEST_BASE_URL }}
      PENTEST_API_KEY: ${{ secrets.PENTEST_API_KEY }}
      # For Pulumi Cloud, set the token. For a bucket, set the URL and the passphrase, and give the job its credentials.
      PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
      PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
      PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
      VERSION: ${{ github.ref_name }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - uses: pulumi/actions@v7
        with:
          pulumi-version: 3.260.0
      # If you install pulumi-pentest from a git URL, npm 12 needs allow-git=root in .npmrc.
      - run: npm ci
      - name: Launch
        run: pulumi up --stack staging --config version="$VERSION" --yes
      - name: Start the agent
        run: |
          waits=$(pulumi stack output --stack staging waitsForAgent)
          # In a re-run, the pentest may be under way or over.
          if [ "$waits" = false ]; then exit 0; fi
          url=$(pulumi stack output --stack staging --show-secrets agent_script_url)
          script=$(curl -fsS "$url")
          bash <<< "$script"
      # Whoever can read the repository can read its logs, summaries and artefacts. So the reports stay in the portal,
      # and only the verdict is shown, unless you set the variable SHOW_FINDINGS to true.
      - name: Wait for the verdict
        env:
          SHOW_FINDINGS: ${{ vars.SHOW_FINDINGS }}
        run: |
          id=$(pulumi stack output --stack staging opId)
          baseline=$(pulumi stack output --stack staging baseline)
          # A release that has passed is the baseline itself, and a re-run has nothing to compare.
          if [ "$baseline" = "$id" ]; then exit 0; fi
          summary=$(npx --no -- pulumi-pentest wait "$id" --fail-on high --timeout 180 --format markdown \
            ${baseline:+--baseline "$baseline"} --accept accepted-risks.yaml) || status=$?
          if [ "$SHOW_FINDINGS" != true ]; then summary=$(head -n 1 <<< "$summary"); fi
          printf '%s\n' "$summary" >> "$GITHUB_STEP_SUMMARY"
          exit "${status:-0}"
      - name: Keep it as the baseline
        run: |
          id=$(pulumi stack output --stack staging opId)
          pulumi up --stack staging --config passed="$id" --yes
      - name: Leave no attack running
        if: ${{ failure() || cancelled() }}
        run: npx --no -- pulumi-pentest stop "$(pulumi stack output --stack staging opId)"
      # Set the variable UPLOAD_SARIF to true for code scanning. Whoever can write to the repository can then read
      # every finding, with its host, and so can the organisation's security managers.
      - name: Write SARIF
        id: sarif
        if: ${{ !cancelled() && vars.UPLOAD_SARIF == 'true' }}
        run: |
          id=$(pulumi stack output --stack staging opId)
          baseline=$(pulumi stack output --stack staging baseline)
          if [ "$baseline" = "$id" ]; then baseline=; fi
          # An inconclusive pentest fails this step, as its upload would close the alerts of the hosts that it missed.
          npx --no -- pulumi-pentest wait "$id" --timeout 1 --format sarif --sarif-open-only \
            ${baseline:+--baseline "$baseline"} --accept accepted-risks.yaml > pentest.sarif
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() && steps.sarif.outcome == 'success' }}
        with:
          sarif_file: pentest.sarif
          category: pentest
          # Alerts are listed by branch, and this run is of a tag.
          ref: refs/heads/${{ github.event.repository.default_branch }}
          sha: ${{ github.sha }}
