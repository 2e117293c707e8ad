name: pentests
description: A weekly pentest of each site, in its own night hours.
runtime: nodejs
config:
  # The rules of engagement. They bind every stack, and the nightly checks read them from this file.
  pentest:guardrails:
    value:
      allowedScope: [10.0.0.0/8]
      maxRisk: moderate
      windows:
        - { from: "22:00", to: "05:00", timeZone: Europe/Berlin, scope: [10.1.0.0/16] }
        - { from: "22:00", to: "05:00", timeZone: America/Chicago, scope: [10.2.0.0/16] }
      # A freeze or a hold takes effect as soon as it is merged. Lifting one takes an approved apply.
      # freezes:
      #   - { from: "2027-12-18", to: "2028-01-02", timeZone: Europe/Berlin, reason: year end }
      # hold: INC-123
