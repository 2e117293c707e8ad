import type { GraphQLSchema } from "graphql";
import { type FormInput, isFilled, write } from "../portal/forms";
import type { SandboxOp } from "../portal/op";
import type { Key, SandboxTemplate } from "../portal/portal";
import { describe } from "./defs";
import { columnsOf, type PageInput, page, select } from "./page";
import { actionLogsPage, hostsPage, weaknessesPage } from "./results";
import { scheduleResolvers } from "./schedules";
import { opView, PENTEST_COLUMNS, pentestView, templateView } from "./views";
import { timestamp, type World } from "./world";

interface Paged {
  page_input?: PageInput | null;
}

interface ById {
  op_id: string;
}

/** The root fields that need no token. */
export function openResolvers({ quirks }: World, schema: GraphQLSchema): Record<string, unknown> {
  return {
    hello: "world!",
    graphql_def({ id }: { id: string }): object {
      const { refusesDefs = [] } = quirks;
      if (refusesDefs === true || (refusesDefs !== false && refusesDefs.includes(id)))
        throw new Error("[403] You are not authorized");
      return describe(schema, id) ?? fail(`[404] No definition of ${id}`);
    },
  };
}

/** The root fields for a signed-in key, which sees only its own company's objects. */
export function resolvers(world: World, { companyName }: Key): Record<string, unknown> {
  const { portal, quirks } = world;
  const ours = <T extends { companyName: string }>(items: T[]): T[] =>
    items.filter((item) => item.companyName === companyName);
  const findOp = (id: string): SandboxOp =>
    ours(portal.ops).find((op) => op.id === id) ?? fail("[403] op is not available");
  const findTemplate = (uuid: string): SandboxTemplate | undefined =>
    ours(portal.templates).find((template) => template.uuid === uuid);
  const noTemplate = (): never =>
    fail(quirks.missingTemplate === "404" ? "[404] Not found" : "[403] You are not authorized");
  const pentests = ({ page_input }: Paged): SandboxOp[] => {
    const listed = ours(portal.ops).filter((op) => op.scheduledAt + (quirks.listLagMs ?? 0) <= world.now());
    return select(listed.reverse(), PENTEST_COLUMNS, page_input ?? {}, quirks);
  };
  const runners = (): { name: string }[] =>
    portal.runners.map((runner) => ({
      ...runner,
      last_heartbeat_at: timestamp(runner.lastHeartbeatAt ?? world.now()),
    }));

  return {
    ...scheduleResolvers(world, companyName),
    session_user_account: {
      email: "user@sandbox.example",
      name: "Sandbox User",
      company_name: portal.account(companyName).name,
      client_account_uuid: portal.account(companyName).uuid,
    },
    pentests_count: (args: Paged) => pentests(args).length,
    pentests_page: (args: Paged) => ({
      pentests: page(pentests(args), args.page_input ?? {}).map((op) => pentestView(world, op)),
    }),
    pentest: ({ op_id }: ById) => pentestView(world, findOp(op_id)),
    op: ({ op_id }: ById) => opView(world, findOp(op_id)),
    weaknesses_page: ({ input, page_input }: Paged & { input: ById }) =>
      weaknessesPage(world, findOp(input.op_id), page_input ?? {}),
    hosts_page: ({ input, page_input }: Paged & { input: ById }) =>
      hostsPage(world, findOp(input.op_id), page_input ?? {}),
    action_logs_page: ({ input, page_input }: Paged & { input: ById }) =>
      actionLogsPage(world, findOp(input.op_id), page_input ?? {}),
    pentest_reports_zip_url({ input }: { input: ById }): string {
      const op = findOp(input.op_id);
      return ["done", "ended"].includes(op.state)
        ? `${world.origin}/reports/${op.id}`
        : fail("[400] The reports are not ready");
    },
    agents: runners,
    agent: ({ name }: { name: string }) => runners().find((runner) => runner.name === name),
    asset_groups_page: ({ page_input }: Paged) => ({
      asset_groups: page(
        select(portal.assetGroups, columnsOf("uuid", "name"), page_input ?? {}, quirks),
        page_input ?? {},
      ),
    }),
    op_template({ op_template_uuid }: { op_template_uuid: string }): object | null {
      const template = findTemplate(op_template_uuid);
      return template
        ? templateView(world, template)
        : quirks.missingTemplate === "null"
          ? null
          : noTemplate();
    },
    op_templates: ({ op_type }: { op_type: string }) =>
      quirks.unlistedTypes?.includes(op_type)
        ? fail(`[400] Templates of type ${op_type} cannot be listed`)
        : ours(portal.templates)
            .filter(({ form }) => form.op_type === op_type)
            .map((template) => templateView(world, template)),

    save_op_template({
      op_template_name: name,
      schedule_op_form,
    }: {
      op_template_name: string;
      schedule_op_form: FormInput;
    }): object {
      const form = write({ op_type: portal.agentType }, schedule_op_form, quirks);
      const namesake = quirks.duplicatesNames
        ? undefined
        : ours(portal.templates).find((template) => template.name === name);
      const template = namesake
        ? Object.assign(namesake, { form })
        : portal.addTemplate(name, form, companyName);
      return { op_template: templateView(world, template) };
    },
    update_op_template({ input }: { input: { uuid: string; schedule_op_form?: FormInput } }): object {
      const template = findTemplate(input.uuid) ?? noTemplate();
      template.form = write(template.form, input.schedule_op_form ?? {}, quirks);
      return { op_template: templateView(world, template) };
    },
    create_op({ schedule_op_form }: { schedule_op_form?: FormInput }): object {
      const form = write({}, schedule_op_form ?? {}, quirks);
      const hasAssets = isFilled(form.asset_group_uuid) || isFilled(form.inventory_op_scope_uuids);
      if (form.op_type === "ExternalAttack" && !hasAssets)
        fail("[400] ExternalAttack needs asset_group_uuid");
      if (form.op_type === "K8sPentest" && !form.k8s_deployment)
        fail("[400] K8sPentest needs k8s_deployment");
      const { altersLaunches: altered } = quirks;
      const feature_flags = { ...form.feature_flags, ...altered?.feature_flags };
      const op = portal.addOp({ ...form, ...altered, feature_flags }, companyName);
      return { op: quirks.bareOpReply ? { op_id: op.id } : opView(world, op) };
    },
    cancel_op({ op_id }: ById): object {
      const op = findOp(op_id);
      if (!op.isLive) fail("[400] The op is not live");
      if (quirks.refusesEarlyCancel && ["scheduled", "preparing"].includes(op.state))
        fail("[400] The op cannot be canceled yet");
      if (quirks.refusesPausedCancel && op.state === "user_paused")
        fail("[400] A paused op cannot be canceled");
      op.cancel();
      return { op_id, op_state: op.state };
    },
    pause_op({ op_id }: ById): object {
      const op = findOp(op_id);
      if (op.state !== "running") fail("[400] The op is not running");
      op.pause();
      return { op_id, op_state: op.state };
    },
    resume_op({ op_id }: ById): object {
      const op = findOp(op_id);
      if (!["paused", "user_paused"].includes(op.state)) fail("[400] The op is not paused");
      op.resume();
      return { op_id, op_state: op.state };
    },
  };
}

function fail(message: string): never {
  throw new Error(message);
}
