config:
  pentest:guardrails:
    allowedScope: [10.0.0.0/8]
    neverScan: [10.1.9.0/24] # The plant network.
    maxRisk: moderate
    windows:
      - { days: Mon-Fri, from: "22:00", to: "05:00", timeZone: Europe/Berlin, scope: [10.1.0.0/16] }
      - { days: Sat, from: "08:00", to: "20:00", timeZone: America/Chicago }
    # Cron cannot skip a freeze. The nightly job fails from a week ahead, until `enabled` is false.
    freezes:
      - { from: "2027-12-18", to: "2028-01-02", timeZone: Europe/Berlin, reason: year end }
    # To stop every launch, in an incident:
    # hold: INC-123
