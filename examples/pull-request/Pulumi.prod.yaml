config:
  pentest:guardrails:
    allowedScope: [10.0.0.0/8]
    neverScan: [10.0.9.0/28]
    maxRunTime: 480
