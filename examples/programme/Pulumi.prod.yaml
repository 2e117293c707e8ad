config:
  pentest:guardrails:
    allowedScope: [10.0.0.0/8]
    neverScan: [10.1.9.0/24] # The plant network.
    maxRisk: moderate
    windows:
      - { days: Mon-Fri, from: "22:00", to: "05:00", timeZone: Europe/Berlin, scope: [10.1.0.0/16] }
      - { days: Sat, from: "08:00", to: "20:00", timeZone: America/Chicago }
    # The nightly job suspends the schedules from 48 hours before a freeze until it is over.
    freezes:
      - { from: "2027-12-18", to: "2028-01-02", timeZone: Europe/Berlin, reason: year end }
      - {
          from: "2027-11-24",
          to: "2027-11-29",
          timeZone: America/Chicago,
          reason: sales,
          scope: [10.2.0.0/16],
        }
    # To stop every launch, in an incident:
    # hold: INC-123
