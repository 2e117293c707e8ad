import type { Quirks, SandboxOptions } from "../options";
import { view } from "../portal/forms";
import type { SandboxOp } from "../portal/op";
import type { Portal, SandboxTemplate } from "../portal/portal";
import type { Columns, PageInput } from "./page";
import { weaknessesPage } from "./results";

/** One sandbox, as its resolvers see it. */
export interface World {
  portal: Portal;
  options: SandboxOptions;
  quirks: Quirks;
  origin: string;
  now(): number;
}

export const PENTEST_COLUMNS: Columns<SandboxOp> = {
  op_id: (op) => op.id,
  op_type: (op) => String(op.form.op_type),
  name: (op) => op.name,
  state: (op) => op.state,
  hosts_count: (op) => (op.hasResults ? op.hostsCount : null),
  weaknesses_count: (op) => (op.hasResults ? op.findings.length : null),
  scheduled_at: (op) => timestamp(op.scheduledAt, op.scheduledMicroseconds),
  launched_at: (op) => timestamp(op.launchedAt),
  completed_at: (op) => timestamp(op.completedAt),
  etl_completed_at: (op) => timestamp(op.etlCompletedAt),
};

/** UTC without a zone, and on a whole second without a fraction. */
export function timestamp(at: number | undefined, microseconds = 0): string | null {
  if (at === undefined) return null;
  const toMillisecond = new Date(at + Math.floor(microseconds / 1000)).toISOString().slice(0, -1);
  return `${toMillisecond}${String(microseconds % 1000).padStart(3, "0")}`.replace(".000000", "");
}

export function templateView({ quirks }: World, { uuid, name, form }: SandboxTemplate): object {
  return { uuid, op_template_name: name, op_type: form.op_type, schedule_op_form: () => view(form, quirks) };
}

function scriptField({ portal, origin }: World, op: SandboxOp): object {
  return {
    [`${portal.agentType.toLowerCase()}_script_url`]: op.scriptToken && `${origin}/script/${op.scriptToken}`,
  };
}

export function opView(world: World, op: SandboxOp): object {
  return {
    ...view(op.form, world.quirks),
    op_id: op.id,
    op_name: op.name,
    op_state: op.state,
    ...scriptField(world, op),
  };
}

function entriesOf(scope: unknown): string[] | null {
  return typeof scope === "string" && scope !== "" ? scope.split(",") : null;
}

export function pentestView(world: World, op: SandboxOp): object {
  return {
    ...Object.fromEntries(Object.entries(PENTEST_COLUMNS).map(([name, cell]) => [name, cell(op)])),
    canceled_at: timestamp(op.canceledAt),
    max_scope: entriesOf(op.form.op_param_max_scope),
    min_scope: entriesOf(op.form.op_param_min_scope),
    exclude_scope: entriesOf(op.form.op_param_blacklist),
    targeted_test_id: op.form.targeted_test_id ?? null,
    weaknesses_page: ({ page_input }: { page_input?: PageInput }) =>
      weaknessesPage(world, op, page_input ?? {}),
    ...scriptField(world, op),
  };
}
