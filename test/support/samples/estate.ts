import type { Portal } from "../../../sandbox";
import { uuid } from "../simulator/declarations";

/** Names that would be code, markup or terminal control if they were not kept as text. */
export const HOSTILE_NAMES = [
  "a | b",
  "`tick` ``two`` `",
  "line\nbreak\r\n# heading",
  '<img src=x onerror="alert(1)"></details><!--',
  "[link](https://evil.example) https://evil.example",
  "@octocat #1 :smile: **bold**",
  "\u001b[2J\u001b]0;title\u0007\u009b31m\u202e",
  // biome-ignore lint/suspicious/noTemplateCurlyInString: it must not be interpolated.
  '"); process.exit(1); // */ ${x} \\ \u2028',
];

/** Sixty templates, the default one included, as people might have made them in the portal. */
export function addHandMadeTemplates(portal: Portal) {
  const scope = { op_param_max_scope: "10.0.0.0/24" };
  const forms = [
    {
      ...scope,
      op_param_blacklist: "10.0.0.7, 10.0.0.8/31",
      passwords_to_spray: ["Marked-password"],
      start_paused: false,
    },
    {
      op_param_min_scope: "10.0.0.1,2001:DB8::1",
      feature_flags: { zerologon: true, scan_rate: 2, user_agent: 'say "hi"\n' },
    },
    { op_param_max_scope: "db01.corp.example,10.0.0.5/24", op_param_blacklist: "printers # all\n" },
    { ...scope, op_param_min_scope: "10.0.0.1", minimum_run_time: 90, maximum_run_time: 60 },
    {
      op_param_max_scope: Array.from({ length: 12 }, (_, at) => `10.${at * 2}.0.0/16`).join(),
      runner_uuid: "not-a-uuid",
      op_name: " padded ",
    },
    ...["NetworkEnumeration", "InsiderThreatAttack", "Phishing", "ADPasswordAudit"].map((op_type) => ({
      op_type,
      ...scope,
      minimum_run_time: 0,
    })),
    {
      op_type: "AzureInternalPentest",
      ...scope,
      azure_tenant_id: "tenant",
      enable_tripwires: true,
      osint_company_names: ["Acme", ""],
    },
    { op_type: "K8sPentest", ...scope, k8s_deployment: true, k8s_namespace: "default" },
    { op_type: "K8sPentest", ...scope, op_name: "half a pair \ud800" },
    {
      op_type: "ExternalAttack",
      asset_group_uuid: uuid(1),
      ...scope,
      osint_domains: ["B.example", "a.example"],
    },
    {
      op_type: "ExternalAttack",
      all_authorized_assets: true,
      git_accounts: [{ name: "acme", source: "GitHub" }],
    },
    { op_type: "ExternalAssetDiscovery", inventory_op_scope_uuids: [uuid(3), uuid(2)] },
    { op_type: "AWSPentest", aws_account_ids: ["012345678901"], aws_connection_uuids: [uuid(4)] },
  ];
  const names = [...HOSTILE_NAMES, "Twin", "Twin", "twin!", "", " ", "日本", "Zürich office", "class", "1st"];
  for (let at = 0; at < 59; at++) portal.addTemplate(names[at] ?? `Site ${at}`, forms[at % forms.length]);
}
