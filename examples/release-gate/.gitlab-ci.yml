# Set PENTEST_BASE_URL and PENTEST_API_KEY as masked, protected variables. For Pulumi Cloud, add PULUMI_ACCESS_TOKEN;
# for a bucket, PULUMI_BACKEND_URL, PULUMI_CONFIG_PASSPHRASE and its credentials. Protect the tags v*: the job of any
# other tag does not get them.
gate:
  # The agent is a container, and attacks from where its script runs. Use a shell runner inside the staging network
  # that has Docker and Node. The image pulumi/pulumi-nodejs has no Docker.
  tags: [staging-network]
  rules:
    - if: $CI_COMMIT_TAG =~ /^v/
  # A second release would cancel the first one's pentest, so it waits.
  resource_group: release-gate
  timeout: 200 minutes
  variables:
    # GitLab skips after_script when the job times out, which would leave the attack running. So the script must time
    # out first. If your runner has a shorter limit than the job, keep the sum of these two below that.
    RUNNER_SCRIPT_TIMEOUT: 185m
    RUNNER_AFTER_SCRIPT_TIMEOUT: 10m
  before_script:
    - docker info > /dev/null
    - curl -fsSL https://get.pulumi.com | sh -s -- --version 3.260.0 --no-edit-path
    - export PATH="$HOME/.pulumi/bin:$PATH"
    # If you install pulumi-pentest from a git URL, npm 12 needs allow-git=root in .npmrc.
    - npm ci
  script:
    - pulumi up --stack staging --config version="$CI_COMMIT_TAG" --yes
    - id=$(pulumi stack output --stack staging opId)
    - baseline=$(pulumi stack output --stack staging baseline)
    # A release that has passed is the baseline itself, and a re-run has nothing to compare.
    - if [ "$baseline" = "$id" ]; then exit 0; fi
    - waits=$(pulumi stack output --stack staging waitsForAgent)
    # In a re-run, the pentest may be under way or over.
    - |
      if [ "$waits" != false ]; then
        url=$(pulumi stack output --stack staging --show-secrets agent_script_url)
        script=$(curl -fsS "$url")
        bash <<< "$script"
      fi
    - >-
      npx --no -- pulumi-pentest wait "$id" --fail-on high --timeout 180 --format junit
      ${baseline:+--baseline "$baseline"} --accept accepted-risks.yaml > pentest.xml
    - pulumi up --stack staging --config passed="$id" --yes
  after_script:
    - export PATH="$HOME/.pulumi/bin:$PATH"
    # Leaves no attack running. It does nothing to a pentest that is done.
    - npx --no -- pulumi-pentest stop "$(pulumi stack output --stack staging opId)"
  # The report names every finding and its host. `access` limits who may download it, but take it that whoever can see
  # the pipeline can see its tests. Limit CI/CD to the project's members, or remove these lines.
  artifacts:
    when: always
    access: developer
    reports:
      junit: pentest.xml
