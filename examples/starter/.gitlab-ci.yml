# Review on merge requests, apply on the default branch, and nightly from a pipeline schedule that you add.
# To run one by hand, use "Run pipeline", or the schedule's play button.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event" || $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

stages: [reconcile, review, apply, check, heartbeat]

default:
  image: { name: "pulumi/pulumi-nodejs:3.260.0", entrypoint: [""] }
  before_script:
    - npm ci --ignore-scripts

variables:
  GIT_DEPTH: 0 # For the base branch's guardrails.
  # The key with the User role, whose scope is the environments pentest*, takes the place of this one there.
  PENTEST_API_KEY: $PENTEST_READ_ONLY_KEY

.applies:
  rules:
    - if: $CI_COMMIT_BRANCH && $CI_PIPELINE_SOURCE != "schedule"
      when: always # A schedule that fails in reconcile must not keep back the change that mends it.

.nightly:
  stage: check
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      when: always

review:
  stage: review
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - npx --no -- pulumi-pentest review --stack prod --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --fail-on danger > comment.md || code=$?
    - |
      request="$CI_API_V4_URL/projects/$CI_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID"
      [ -s comment.md ] || echo '### 🛑 Not reviewed: see the log of the job' > comment.md
      curl -fsS --header "PRIVATE-TOKEN: $REVIEW_TOKEN" --data-urlencode body@comment.md --output /dev/null "$request/notes"
    # Exit code 2 means danger. The label danger-accepted counts only in a pipeline that an approver started, who is
    # not the author. So the author's next push is judged anew.
    - |
      if [[ $code == 2 && ",$CI_MERGE_REQUEST_LABELS," == *,danger-accepted,* && ",${DANGER_APPROVERS// /}," == *",$GITLAB_USER_LOGIN,"* ]]; then
        author=$(curl -fsS --header "PRIVATE-TOKEN: $REVIEW_TOKEN" "$request" | node -p 'JSON.parse(fs.readFileSync(0)).author.username')
        if [[ $author != "$GITLAB_USER_LOGIN" ]]; then code=0; fi
      fi
      [[ ${code:-0} == 0 ]] || exit "$code"
    - npm test

# Puts a new hold or freeze in force at once, and at night moves the schedules' lines past freezes.
reconcile:
  stage: reconcile
  rules:
    - if: $CI_COMMIT_BRANCH
  environment: { name: pentest-reconcile, action: access }
  script:
    - npx --no -- pulumi-pentest reconcile --stack prod

plan:
  extends: .applies
  stage: review
  script:
    - npx --no -- pulumi-pentest review --stack prod --format text --save-plan plan.json
  artifacts: { paths: [plan.json], expire_in: 7 days, access: developer }

# Starting this job approves the plan. To undo portal edits that attacked less, start it with UNDO_PORTAL_EDITS=yes.
apply:
  stage: apply
  needs: [plan]
  rules:
    - if: $CI_COMMIT_BRANCH && $CI_PIPELINE_SOURCE != "schedule"
      when: manual
  environment: pentest
  resource_group: apply
  script:
    - npx --no -- pulumi-pentest apply --stack prod --plan plan.json ${UNDO_PORTAL_EDITS:+--undo-portal-edits}

# Whoever can see these jobs' logs can see the weaknesses and the gaps.
drift:
  extends: .nightly
  script:
    - npx --no -- pulumi-pentest drift --stack prod --format text --strict --fail-on danger

status:
  extends: .nightly
  script:
    - >-
      npx --no -- pulumi-pentest status --check --rules Pulumi.yaml --fix-within critical=7,high=30
      --inventory sites.csv --column prefix --owner-column owner

coverage:
  extends: .nightly
  script:
    - >-
      npx --no -- pulumi-pentest coverage sites.csv --column prefix --exclude do-not-scan.txt
      --rules Pulumi.yaml --max-age 15 --fail-on-gap

# A pipeline schedule can stop in silence, as when its owner leaves. Set HEARTBEAT_URL to notice that.
heartbeat:
  stage: heartbeat
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" && $HEARTBEAT_URL
      when: always
  before_script: []
  script:
    - curl -fsS --retry 3 --max-time 30 --output /dev/null "$HEARTBEAT_URL"
