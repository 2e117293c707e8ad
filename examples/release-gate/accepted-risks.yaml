# Risks that do not block a release. Change this file in a pull request, and have your security team review it.
- vulnId: CVE-2024-1000
  hosts: [10.20.0.0/28] # Addresses or asset names. Without hosts, every host.
  owner: platform-team
  reason: SEC-412, the appliance is replaced in March
  expires: 2027-03-31 # The last day on which it counts, in UTC.
