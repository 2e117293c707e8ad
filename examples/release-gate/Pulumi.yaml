name: release-gate
description: A pentest for each release, which blocks it on high findings.
runtime: nodejs
