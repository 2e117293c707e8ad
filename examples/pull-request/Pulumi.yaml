name: pull-request
description: Pentest templates that are reviewed in pull requests and applied on merge.
runtime: nodejs
