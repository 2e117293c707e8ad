import * as z from "zod";
import { defined, type JsonObject } from "../../common/values";
import { pickForm } from "../../model/form/fields";
import { SCOPE_FIELDS } from "../../model/form/fieldTable";
import type { ShownForm } from "../../model/form/shownForm";
import { listedForm } from "../../model/form/shownForm";
import { optional, type Service } from "../service";
import type { Pentest } from "../types";
import { flagReply } from "../wire/flags";
import { flagSelection, fromWire } from "../wire/form";
import { wireName } from "../wire/names";

/** An op just after its launch. A service may leave out all but the id. */
export interface LaunchedOp {
  opId: string;
  name?: string;
  state?: string;
  scriptUrl?: string;
}

/** Once the op exists, no flaw in another field may cost us its id. */
const ifUsable = z.string().optional().catch(undefined);

function scriptSelection({ dialect }: Service, type: "Op" | "Pentest"): string {
  return dialect.select(type, [dialect.scriptField]);
}

const shownReply = z.object({
  op_param_max_scope: ifUsable,
  op_param_min_scope: ifUsable,
  op_param_blacklist: ifUsable,
  feature_flags: z.array(flagReply.nullable()).optional().catch(undefined),
});

function shownSelection({ dialect }: Service): string {
  const scopes = SCOPE_FIELDS.map((name) => wireName(name));
  return dialect.select("Op", [...scopes, `feature_flags ${flagSelection(dialect)}`]);
}

/** A null may be a field that the service leaves out, so it says nothing. */
function toShownForm(reply: z.infer<typeof shownReply>): ShownForm {
  return pickForm(fromWire(reply), [...SCOPE_FIELDS, "featureFlags"]);
}

export async function createOp(
  service: Service,
  wireForm: JsonObject,
  secrets: readonly string[],
): Promise<{ op: LaunchedOp; shown: ShownForm }> {
  const { scriptField } = service.dialect;
  const selection = service.dialect.select("Op", ["op_id", "op_name", "op_state", scriptField]);
  const data = await service.client.request({
    what: "create_op",
    query: `mutation ($schedule_op_form: ScheduleOpFormInput) { create_op(schedule_op_form: $schedule_op_form) { op { ${selection} ${shownSelection(service)} } } }`,
    variables: { schedule_op_form: wireForm },
    reply: z.object({
      create_op: z.object({ op: shownReply.extend({ op_id: z.string().min(1) }).catchall(ifUsable) }),
    }),
    secrets,
    creates: true,
  });
  const { op } = data.create_op;
  return {
    op: defined({ opId: op.op_id, name: op.op_name, state: op.op_state, scriptUrl: op[scriptField] }),
    shown: toShownForm(op),
  };
}

/** All that the service shows of the scope and flags of a pentest from a list. */
export async function readShownForm(service: Service, pentest: Pentest): Promise<ShownForm> {
  const { dialect } = service;
  const { opParamMaxScope, opParamMinScope, opParamBlacklist } = listedForm(pentest);
  const listed = {
    ...(dialect.has("Pentest", "max_scope") && { opParamMaxScope }),
    ...(dialect.has("Pentest", "min_scope") && { opParamMinScope }),
    ...(dialect.has("Pentest", "exclude_scope") && { opParamBlacklist }),
  };
  const selection = shownSelection(service);
  if (!dialect.has("Query", "op") || selection === "") return listed;
  const { op } = await service.client.request({
    what: "op",
    query: `query ($op_id: String!) { op(op_id: $op_id) { ${selection} } }`,
    variables: { op_id: pentest.opId },
    reply: z.object({ op: shownReply.nullable() }),
  });
  return { ...listed, ...(op && toShownForm(op)) };
}

/** The launch script's URL, where the service can be asked for it again. */
export async function readScriptUrl(service: Service, opId: string): Promise<string | undefined> {
  const [root, type] = service.dialect.has("Query", "op")
    ? (["op", "Op"] as const)
    : (["pentest", "Pentest"] as const);
  const field = scriptSelection(service, type);
  if (field === "") return undefined;
  const data = await service.client.request({
    what: root,
    query: `query ($op_id: String!) { ${root}(op_id: $op_id) { ${field} } }`,
    variables: { op_id: opId },
    reply: z.record(z.string(), optional(z.record(z.string(), ifUsable))),
  });
  return data[root]?.[field];
}
