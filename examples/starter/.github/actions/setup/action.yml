name: Set up
description: Installs Node, the Pulumi CLI and the project's packages.
runs:
  using: composite
  steps:
    - uses: actions/setup-node@v7
      with:
        node-version: 24
    - uses: pulumi/actions@v7
      with:
        pulumi-version: 3.260.0
    # If Pulumi's state is in a bucket, add your cloud's sign-in step here.
    - run: npm ci --ignore-scripts
      shell: bash
