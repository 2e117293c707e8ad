name: Review

# Never pull_request_target: a preview runs the pull request's code, and a fork's must get no secrets.
on:
  pull_request:
    types: [opened, reopened, synchronize, labeled]
  workflow_dispatch:

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: review-${{ github.ref }}
  cancel-in-progress: true

env:
  PENTEST_BASE_URL: ${{ vars.PENTEST_BASE_URL }}
  PENTEST_API_KEY: ${{ secrets.PENTEST_READ_ONLY_KEY }}
  PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
  PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
  PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
          fetch-depth: 0 # For the base branch's guardrails.
      - uses: ./.github/actions/setup
      - name: Review
        id: review
        env:
          BASE: origin/${{ github.base_ref || github.event.repository.default_branch }}
        # Exit code 2 means danger, which the label may accept. Any other failure fails the job here.
        run: |
          npx --no -- pulumi-pentest review --stack prod --base "$BASE" --fail-on danger > comment.md || code=$?
          cat comment.md >> "$GITHUB_STEP_SUMMARY"
          if [ "$code" = 2 ]; then echo danger=true >> "$GITHUB_OUTPUT"; else exit "${code:-0}"; fi
      - name: Comment
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        env:
          GH_TOKEN: ${{ github.token }}
          ISSUES: repos/${{ github.repository }}/issues
          NUMBER: ${{ github.event.pull_request.number }}
          # The project and the stack. Each stack has a comment of its own.
          MARKER: <!-- pulumi-pentest:review:pentests/prod -->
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
      - name: Fail on danger, unless an approver has added the label danger-accepted
        if: ${{ steps.review.outputs.danger == 'true' }}
        env:
          LABEL: ${{ github.event.label.name }}
          SENDER: ${{ github.event.sender.login }}
          AUTHOR: ${{ github.event.pull_request.user.login }}
          APPROVERS: ${{ vars.DANGER_APPROVERS }}
        run: |
          [[ $LABEL == danger-accepted && $SENDER != "$AUTHOR" && ",${APPROVERS// /}," == *",$SENDER,"* ]]
      - name: Unit test
        run: npm test
