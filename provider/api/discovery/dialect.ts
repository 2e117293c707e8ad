import type { Problem } from "../../common/problem";
import { quote, suggest } from "../../common/text";
import { SENT_FIELDS } from "../../model/form/fieldTable";
import { DEFAULT_OP_TYPE } from "../../model/form/opTypes";
import type { Patch } from "../../model/form/patch";
import { wireName } from "../wire/names";
import type { Members, TypeName } from "./specification";

/** What a service may offer, and the members that each needs. */
const ABILITIES = {
  readTemplates: { Query: ["op_template", "op_templates"] },
  createTemplates: { Query: ["op_template", "op_templates"], Mutation: ["save_op_template"] },
  updateTemplates: { Mutation: ["update_op_template"] },
  launch: { Mutation: ["create_op"] },
  pentestScopes: { Pentest: ["max_scope"] },
  cancel: { Mutation: ["cancel_op"] },
  pause: { Mutation: ["pause_op"] },
  resume: { Mutation: ["resume_op"] },
  reports: { Query: ["pentest_reports_zip_url"] },
  hosts: { Query: ["hosts_page"] },
  actionLog: { Query: ["action_logs_page"] },
  listSchedules: { Query: ["schedules"] },
  schedules: {
    Query: ["schedules"],
    Mutation: ["create_scheduled_action", "delete_scheduled_action", "enable_schedule", "disable_schedule"],
  },
  runners: { Query: ["agents"] },
  assetGroups: { Query: ["asset_groups_page"] },
} satisfies Record<string, Partial<Members>>;

export type Ability = keyof typeof ABILITIES;

/** What one service has, and what it calls things. */
export class Dialect {
  readonly members: Members;
  /** This service's name for the op type `Agent`. */
  readonly agentType: string;

  constructor(members: Members) {
    this.members = members;
    const named = members.OpType.find((type) => members.Op.includes(scriptFieldOf(type)));
    this.agentType = this.has("Op", scriptFieldOf(DEFAULT_OP_TYPE))
      ? DEFAULT_OP_TYPE
      : (named ?? DEFAULT_OP_TYPE);
  }

  has(type: TypeName, member: string): boolean {
    return this.members[type].includes(member);
  }

  can(ability: Ability): boolean {
    return Object.entries(ABILITIES[ability]).every(([type, names]) =>
      names.every((name) => this.has(type as TypeName, name)),
    );
  }

  /** Of the selections given, those whose field this service has. */
  select(type: TypeName, selections: readonly string[]): string {
    return selections.filter((selection) => this.has(type, selection.split(" ", 1)[0] ?? "")).join(" ");
  }

  /** This service's name for `agent_script_url`. */
  get scriptField(): string {
    return scriptFieldOf(this.agentType);
  }

  /** This service's name for `agent_ip`, the address from which a pentest attacks. */
  get agentAddressField(): string {
    return `${this.agentType.toLowerCase()}_ip`;
  }

  toOurType(type: string): string {
    return type === this.agentType ? DEFAULT_OP_TYPE : type;
  }

  toServiceType(type: string): string {
    return type === DEFAULT_OP_TYPE ? this.agentType : type;
  }

  /** The fields, and the op type, that this service does not have. */
  unsupported(form: Patch): Problem[] {
    const problems = SENT_FIELDS.filter((name) => form[name] !== undefined && form[name] !== null)
      .filter((name) => !this.has("ScheduleOpFormInput", wireName(name)))
      .map(
        (field): Problem => ({
          field,
          cause: `is not offered by this service (it has no ${wireName(field)})`,
          fix: "Remove it.",
        }),
      );
    const types = this.members.OpType.map((type) => this.toOurType(type));
    if (!form.opType || types.includes(form.opType)) return problems;
    const isProductName = form.opType === this.agentType;
    const fix = `Use one of: ${types.join(", ")}.`;
    return [
      ...problems,
      {
        field: "opType",
        value: quote(form.opType),
        cause: isProductName
          ? "is this service's name for the internal type"
          : "is not an op type of this service",
        fix,
        exactFix: isProductName ? `Write ${DEFAULT_OP_TYPE}.` : suggest(form.opType, types, fix),
      },
    ];
  }
}

function scriptFieldOf(type: string): string {
  return `${type.toLowerCase()}_script_url`;
}
