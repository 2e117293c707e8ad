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
      - name: Preview and review
        run: |
          # A failed preview keeps its errors in the file, and review prints them.
          pulumi preview --stack prod --refresh --json > preview.json || status=$?
          npx --no -- pulumi-pentest review preview.json --format markdown > comment.md
          exit "${status:-0}"
      - name: Comment
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          ISSUES: repos/${{ github.repository }}/issues
          NUMBER: ${{ github.event.pull_request.number }}
          MARKER: <!-- pulumi-pentest:review -->
        run: |
          if [ ! -s comment.md ]; then
            printf '### ⛔ Not reviewed: the preview failed\n\n%s\n' "$MARKER" > comment.md
          fi
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | contains(env.MARKER))) | .id'
          id=$(gh api "$ISSUES/$NUMBER/comments" --paginate --jq "$ours" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$ISSUES/comments/$id" --field body=@comment.md
          else
            gh api --silent --method POST "$ISSUES/$NUMBER/comments" --field body=@comment.md
          fi
      # Adding the label accepts the danger of this commit. The next push is judged anew.
      - name: Fail on danger
        if: github.event.label.name != 'danger-accepted'
        run: npx --no -- pulumi-pentest review preview.json --format text --fail-on danger
