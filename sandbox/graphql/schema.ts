import { buildSchema, GraphQLError, type GraphQLScalarType, type GraphQLSchema, isObjectType } from "graphql";
import { agentTypeOf, type Quirks, type SandboxDialect } from "../options";
import { SCHEDULE_TYPES } from "./schedules";

const FORM_FIELDS = `
  op_name: String, op_type: OpType, op_param_blacklist: String, op_param_min_scope: String,
  op_param_max_scope: String, feature_flags: [FeatureFlag#], osint_domains: [String],
  osint_company_names: [String], passwords_to_spray: [String], git_accounts: [GitAccount#],
  aws_account_ids: [AWSAccountId], asset_group_uuid: String, start_paused: Boolean, minimum_run_time: Int,
  maximum_run_time: Int, runner_uuid: String, auto_injected_credential_uuids: [String!],
  targeted_test_id: String, k8s_deployment: Boolean, k8s_node: String, k8s_namespace: String,
  k8s_service_account_name: String, aws_connection_uuids: [String!], aws_connection_identifier_uuid: String,
  enable_tripwires: Boolean, azure_tenant_id: String, azure_subscription_id: String, azure_subnet_name: String,
  azure_role_name: String, inventory_op_scope_uuids: [ID!]`;

const specification = (agent: string, form: string): string => `
  scalar AWSAccountId
  scalar StringNoWhitespace
  scalar Datetime
  scalar JSONObject
  enum OpType {
    ${agent} NetworkEnumeration K8sPentest InsiderThreatAttack Phishing AzureInternalPentest ExternalAttack
    AWSPentest ExternalAssetDiscovery ADPasswordAudit WebApp
  }
  enum FeatureFlagRiskType { none low moderate high }
  enum GitAccountSource { GitLab GitHub Bitbucket }
  enum SortOrder { ASC DESC }
  enum FilterByInputMode { AND OR }

  type AttackConfigValue { bool_value: Boolean, int_value: Int, float_value: Float, string_value: String }
  input AttackConfigValueInput { bool_value: Boolean, int_value: Int, float_value: Float, string_value: String }
  type FeatureFlag {
    name: String!, value: Boolean, config_value: AttackConfigValue, property_name: String,
    property_description: String, category_name: String, category_description: String, risk: FeatureFlagRiskType,
    enables_min_runtime: Boolean, enables_password_spray: Boolean, is_new: Boolean!
  }
  input FeatureFlagInput { name: String!, value: Boolean, config_value: AttackConfigValueInput }
  type GitAccount { name: String!, source: GitAccountSource! }
  input GitAccountInput { name: StringNoWhitespace!, source: GitAccountSource! }
  type ScheduleOpForm { ${form.replaceAll("#", "")}, all_authorized_assets: Boolean }
  input ScheduleOpFormInput { ${form.replaceAll("#", "Input")} }
  type OpTemplate { uuid: String!, schedule_op_form: ScheduleOpForm }
  input UpdateOpTemplateInput { uuid: String!, schedule_op_form: ScheduleOpFormInput }
  type OpTemplateOutput { op_template: OpTemplate }

  input OpInput { op_id: String! }
  type Op {
    op_id: String, op_type: OpType, op_name: String, op_state: String, op_param_max_scope: String,
    asset_group_uuid: String, ${agent.toLowerCase()}_script_url: String, feature_flags: [FeatureFlag]
  }
  type OpOutput { op: Op }
  type Pentest {
    op_id: String, op_type: OpType, name: String, state: String, scheduled_at: Datetime, launched_at: Datetime,
    completed_at: Datetime, etl_completed_at: Datetime, hosts_count: Int, weaknesses_count: Int,
    weaknesses_page(page_input: PageInput): WeaknessesPage
  }
  type Vuln { id: String, name: String, description: String }
  type Host { ip: String, host_names: [String], os_names: [String] }
  type Weakness {
    uuid: ID!, name: String!, op_id: String, vuln_name: String, severity: String, score: Float, vuln: Vuln,
    affected_host: Host
  }

  input SortInput { order_by: StringNoWhitespace!, sort_order: SortOrder, nulls_first: Boolean }
  input FilterByInput {
    field_name: StringNoWhitespace!, values: [String], not_values: [String], greater_than: String,
    greater_than_or_equal: String, less_than: String, less_than_or_equal: String,
    filter_by_input_mode: FilterByInputMode, is_null: Boolean
  }
  input PageInput {
    page_num: Int, page_size: Int, order_by: String, sort_order: SortOrder, sort_inputs: [SortInput],
    filter_by_inputs: [FilterByInput], filter_by_input_mode: FilterByInputMode, text_search: String
  }
  type PentestsPage { pentests: [Pentest] }
  type WeaknessesPage { weaknesses: [Weakness] }

  type GraphQLDef {
    id: String!, name: String!, description: String, declaration: String, type: String!, type_name: String!,
    parent_id: String, default_value: String, related_type_ids: [String!], related_types: [GraphQLDef!],
    args: [JSONObject!], fields: [GraphQLDef!]
  }
  type UserAccount { email: String, name: String, company_name: String }

  type Query {
    hello: String!
    graphql_def(id: String!): GraphQLDef!
    pentests_count(page_input: PageInput): Int
    pentests_page(page_input: PageInput): PentestsPage
    pentest(op_id: String!): Pentest
    weaknesses_page(input: OpInput!, page_input: PageInput): WeaknessesPage!
    session_user_account: UserAccount
  }
  type Mutation {
    create_op(schedule_op_form: ScheduleOpFormInput): OpOutput
    update_op_template(input: UpdateOpTemplateInput): OpTemplateOutput
  }`;

const beyondSpecification = (agent: string): string => `
  extend type UserAccount { client_account_uuid: String }
  extend type OpTemplate { op_template_name: String, op_type: OpType }
  extend type Pentest {
    canceled_at: Datetime, ${agent.toLowerCase()}_script_url: String, max_scope: [String], min_scope: [String],
    exclude_scope: [String], targeted_test_id: String, runner: Runner, ${agent.toLowerCase()}_ip: String
  }
  extend type Weakness {
    vuln_id: String, ip: String, port: Int, affected_asset_display_name: String, has_proof: Boolean,
    vuln_cisa_kev: Boolean, portal_url: String
  }
  type Mitigation { description: String }
  extend type Vuln { mitigations: [Mitigation] }
  extend type Host { uuid: String, is_in_scope: Boolean, host_name: String, ip_addresses: [String] }
  type ActionLog { start_time: Datetime, end_time: Datetime, endpoint_ip: String, module_name: String, cmd: String }
  type ActionLogsPage { action_logs: [ActionLog] }
  type HostsPage { hosts: [Host] }
  type OpTab { op_id: String, op_state: String }
  type Runner { uuid: String!, name: String, last_heartbeat_at: Datetime }
  type AssetGroup { uuid: String!, name: String }
  type AssetGroupsPage { asset_groups: [AssetGroup] }
  extend type Query {
    op_template(op_template_uuid: String!): OpTemplate
    op_templates(op_type: String!): [OpTemplate]
    op(op_id: String!): Op
    pentest_reports_zip_url(input: OpInput!): String
    hosts_page(input: OpInput!, page_input: PageInput): HostsPage
    action_logs_page(input: OpInput!, page_input: PageInput): ActionLogsPage
    agents: [Runner]
    agent(name: String!): Runner
    asset_groups_page(page_input: PageInput): AssetGroupsPage
  }
  extend type Mutation {
    save_op_template(op_template_name: String!, schedule_op_form: ScheduleOpFormInput!): OpTemplateOutput
    cancel_op(op_id: String!): OpTab
    pause_op(op_id: String!): OpTab
    resume_op(op_id: String!): OpTab
  }`;

const schemas = new Map<string, GraphQLSchema>();

export function schemaFor(
  dialect: SandboxDialect,
  { withoutFields = [], extraFields = [], withoutMembers = [] }: Quirks,
): GraphQLSchema {
  const agent = agentTypeOf(dialect);
  const offered =
    dialect === "spec" ? FORM_FIELDS : `${FORM_FIELDS}, runner_name: String, network_interface: String`;
  const kept = offered
    .split(",")
    .filter((field) => !withoutFields.includes(field.split(":")[0]?.trim() ?? ""));
  const form = [...kept, ...extraFields.map((name) => `${name}: String`)].join(", ");
  const source =
    specification(agent, form) + (dialect === "spec" ? "" : beyondSpecification(agent) + SCHEDULE_TYPES);
  const key = source + withoutMembers.join();
  let schema = schemas.get(key);
  if (schema === undefined) {
    schema = buildSchema(source);
    restrict(schema, "AWSAccountId", /^\d{12}$/);
    restrict(schema, "StringNoWhitespace", /^\S+$/);
    for (const member of withoutMembers) remove(schema, member);
    schemas.set(key, schema);
  }
  return schema;
}

function remove(schema: GraphQLSchema, member: string): void {
  const [name = "", field = ""] = member.split(".");
  const type = schema.getType(name);
  if (isObjectType(type)) delete type.getFields()[field];
}

function restrict(schema: GraphQLSchema, name: string, pattern: RegExp): void {
  (schema.getType(name) as GraphQLScalarType).parseValue = (value) => {
    if (typeof value === "string" && pattern.test(value)) return value;
    throw new GraphQLError(`Not a valid ${name}`);
  };
}
