import { FIELDS } from "../../model/form/fields";
import { REMOTE_FIELDS, SENT_FIELDS } from "../../model/form/fieldTable";
import { KNOWN_TYPES } from "../../model/form/opTypes";
import { wireName } from "../wire/names";

/** The members that the specification promises, for each type that we adapt to. */
export const SPECIFICATION = {
  Query: [
    "hello",
    "graphql_def",
    "pentests_count",
    "pentests_page",
    "pentest",
    "weaknesses_page",
    "session_user_account",
  ],
  Mutation: ["create_op", "update_op_template"],
  OpType: KNOWN_TYPES,
  Op: ["op_id", "op_type", "op_name", "op_state", "agent_script_url", "op_param_max_scope", "feature_flags"],
  Pentest: [
    ...["op_id", "op_type", "name", "state", "hosts_count", "weaknesses_count"],
    ...["scheduled_at", "launched_at", "completed_at", "etl_completed_at"],
  ],
  Weakness: ["uuid", "name", "vuln_name", "vuln", "affected_host", "score", "severity"],
  OpTemplate: ["uuid", "schedule_op_form"],
  ScheduleOpForm: REMOTE_FIELDS.filter((name) => !FIELDS[name].beyondSpec).map(wireName),
  ScheduleOpFormInput: SENT_FIELDS.filter((name) => !FIELDS[name].beyondSpec).map(wireName),
  FeatureFlag: [
    "name",
    "value",
    "config_value",
    "risk",
    "property_name",
    "property_description",
    "category_name",
  ],
} satisfies Record<string, readonly string[]>;

export type TypeName = keyof typeof SPECIFICATION;

export type Members = Record<TypeName, readonly string[]>;
