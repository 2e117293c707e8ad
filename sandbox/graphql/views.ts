import { view } from "../portal/forms";
import type { SandboxOp } from "../portal/op";
import type { SandboxTemplate } from "../portal/portal";
import type { PageColumns, PageInput } from "./page";
import { weaknessesPage } from "./results";
import { timestamp, type World } from "./world";

export const PENTEST_COLUMNS: PageColumns<SandboxOp> = {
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

export function templateView({ quirks }: World, { uuid, name, form }: SandboxTemplate): object {
  return { uuid, op_template_name: name, op_type: form.op_type, schedule_op_form: () => view(form, quirks) };
}

function scriptField({ portal, origin }: World, op: SandboxOp): object {
  const url = (): string | undefined => {
    if (op.scriptToken && !op.isLive) throw new Error("[400] The op can no longer be launched");
    return op.scriptToken && `${origin}/script/${op.scriptToken}`;
  };
  return { [`${portal.agentType.toLowerCase()}_script_url`]: url };
}

/** A Runner that the account does not list is shown all the same, as one that has been removed since. */
function runnerOf({ portal }: World, { form: { runner_uuid, runner_name } }: SandboxOp): object | null {
  const listed = portal.runners.find(({ uuid, name }) =>
    runner_uuid ? uuid === runner_uuid : name === runner_name,
  );
  return (
    listed ?? (runner_uuid || runner_name ? { uuid: runner_uuid || runner_name, name: runner_name } : null)
  );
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
    runner: () => runnerOf(world, op),
    [`${world.portal.agentType.toLowerCase()}_ip`]: op.launchedAt === undefined ? null : op.agentAddress,
    weaknesses_page: ({ page_input }: { page_input?: PageInput }) =>
      weaknessesPage(world, op, page_input ?? {}),
    ...scriptField(world, op),
  };
}
