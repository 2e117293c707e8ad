# The rules of the invented programme that `pulumi-pentest sandbox --programme` starts with.
config:
  pentest:guardrails:
    allowedScope: [10.0.0.0/8]
    neverScan: [10.1.9.0/24] # The plant network.
    windows:
      - { from: "00:00", to: "06:00", timeZone: UTC }
