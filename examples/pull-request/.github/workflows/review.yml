name: Review

# Never pull_request_target: a preview runs the pull request's code, and a fork's must get no secrets.
on:
  pull_request:
    types: [opened, reopened, synchronize, labeled]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: review-${{ github.event.pull_request.number }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  review:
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
          fetch-depth: 2 # The merge commit, and its first parent: the base branch.
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: pulumi/actions@v6
        with:
          pulumi-version: 3.260.0
      - run: npm ci
      - name: Take the base branch's config
        run: |
          for file in Pulumi.yaml Pulumi.prod.yaml; do
            listed=$(git ls-tree HEAD^1 "$file")
            if [ -n "$listed" ]; then git show "HEAD^1:./$file"; else echo "{}"; fi > "base-$file"
          done
      - name: Preview and review
        run: |
          # A failed preview keeps its errors in the file, and review prints them.
          pulumi preview --stack prod --refresh --json --show-sames --show-replacement-steps > preview.json || status=$?
          npx --no -- pulumi-pentest review preview.json \
            --base-config base-Pulumi.yaml --base-config base-Pulumi.prod.yaml --format markdown > comment.md
          exit "${status:-0}"
      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          ISSUES: repos/${{ github.repository }}/issues
          NUMBER: ${{ github.event.pull_request.number }}
          # The project and the stack. Each stack has a comment of its own.
          MARKER: <!-- pulumi-pentest:review:pull-request/prod -->
        run: |
          if ! grep -qsF "$MARKER" comment.md; then
            printf '### 🛑 Not reviewed: see the log of this job\n\n%s\n' "$MARKER" > comment.md
          fi
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | contains(env.MARKER))) | .id'
          id=$(gh api "$ISSUES/$NUMBER/comments" --paginate --jq "$ours" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$ISSUES/comments/$id" --field body=@comment.md
          else
            gh api --silent --method POST "$ISSUES/$NUMBER/comments" --field body=@comment.md
          fi
      # Anyone with triage rights can add a label, so it counts only from an approver who is not the author. It
      # accepts the danger of this commit alone: the next push is judged anew.
      - name: Fail on danger
        env:
          LABEL: ${{ github.event.label.name }}
          SENDER: ${{ github.event.sender.login }}
          AUTHOR: ${{ github.event.pull_request.user.login }}
          APPROVERS: ${{ vars.DANGER_APPROVERS }}
        run: |
          if [[ $LABEL == danger-accepted && $SENDER != "$AUTHOR" && ",${APPROVERS// /}," == *",$SENDER,"* ]]; then
            echo "$SENDER has accepted the danger."
            exit 0
          fi
          npx --no -- pulumi-pentest review preview.json \
            --base-config base-Pulumi.yaml --base-config base-Pulumi.prod.yaml --format text --fail-on danger
