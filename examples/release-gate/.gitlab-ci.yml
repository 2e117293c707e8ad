# Set PENTEST_BASE_URL, PENTEST_API_KEY and PULUMI_ACCESS_TOKEN as masked, protected variables.
gate:
  image:
    name: pulumi/pulumi-nodejs:latest
    entrypoint: [""]
  # The agent attacks from where its script runs: use a runner inside the staging network.
  tags: [staging-network]
  rules:
    - if: $CI_COMMIT_TAG =~ /^v/
  # A second release would cancel the first one's pentest, so it waits.
  resource_group: release-gate
  timeout: 200 minutes
  before_script:
    - npm ci
  script:
    - pulumi up --stack staging --config version="$CI_COMMIT_TAG" --yes
    - url=$(pulumi stack output --stack staging --show-secrets agent_script_url)
    - script=$(curl -fsS "$url")
    - bash <<< "$script"
    - id=$(pulumi stack output --stack staging opId)
    - npx --no -- pulumi-pentest wait "$id" --fail-on high --timeout 180 --reports reports
  after_script:
    # Leaves no attack running. It does nothing to a pentest that is done.
    - npx --no -- pulumi-pentest stop "$(pulumi stack output --stack staging opId)"
  artifacts:
    when: always
    access: developer
    paths: [reports]
