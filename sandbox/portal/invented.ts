// Everything here is invented. The real service's flag names, risks and defaults are not known.
import type { SandboxFinding, SandboxFlagValue } from "../options";

export interface FlagSpec {
  name: string;
  risk: "none" | "low" | "moderate" | "high";
  member: "value" | "int_value" | "float_value" | "string_value";
  standard: SandboxFlagValue;
}

function switches(risk: FlagSpec["risk"], standard: boolean, names: string): FlagSpec[] {
  return names
    .trim()
    .split(/\s+/)
    .map((name) => ({ name, risk, member: "value", standard }));
}

export const FLAGS: readonly FlagSpec[] = [
  ...switches(
    "high",
    false,
    "zerologon eternalblue bluekeep kernel_exploits account_takeover printer_exploits",
  ),
  ...switches(
    "moderate",
    false,
    `password_spray ntlm_relay llmnr_poisoning mdns_poisoning dhcp6_spoofing credential_dumping sam_dumping
     ssh_brute_force ftp_brute_force sql_brute_force web_shell_upload certificate_abuse privilege_escalation
     remote_access_tool`,
  ),
  ...switches(
    "low",
    true,
    `default_credentials credential_reuse kerberoasting asrep_roasting hash_cracking smb_share_listing
     nfs_share_listing snmp_guessing anonymous_ftp anonymous_ldap zone_transfer web_crawling directory_guessing
     subdomain_guessing udp_scan full_port_scan cloud_metadata_check container_escape_check`,
  ),
  ...switches(
    "none",
    true,
    `host_discovery service_detection os_detection banner_grabbing reverse_dns tls_inspection smb_signing_check
     ldap_signing_check patch_level_check share_permission_check screenshot_capture favicon_matching whois_lookup
     leak_search repository_search bucket_search mail_record_check password_policy_check`,
  ),
  { name: "spray_attempts", risk: "moderate", member: "int_value", standard: 2 },
  { name: "parallel_hosts", risk: "low", member: "int_value", standard: 32 },
  { name: "scan_rate", risk: "low", member: "float_value", standard: 1.5 },
  { name: "user_agent", risk: "none", member: "string_value", standard: "sandbox" },
];

export const FINDINGS: readonly SandboxFinding[] = [
  {
    vulnId: "SANDBOX-001",
    name: "Invented: reused admin password",
    severity: "HIGH",
    score: 8.1,
    ip: "192.0.2.10",
  },
  {
    vulnId: "SANDBOX-001",
    name: "Invented: reused admin password",
    severity: "HIGH",
    score: 8.1,
    ip: "192.0.2.11",
  },
  {
    vulnId: "SANDBOX-002",
    name: "Invented: SMB signing is off",
    severity: "MEDIUM",
    score: 5.3,
    ip: "192.0.2.10",
  },
  {
    vulnId: "SANDBOX-003",
    name: "Invented: expired certificate",
    severity: "LOW",
    score: 2.0,
    ip: "192.0.2.12",
  },
];
