import { z } from "zod";
import { defined, type JsonObject } from "../../common/values";
import { optional, type Service } from "../service";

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

export async function createOp(
  service: Service,
  wireForm: JsonObject,
  secrets: readonly string[],
): Promise<LaunchedOp> {
  const selection = service.dialect.select("Op", [
    "op_id",
    "op_name",
    "op_state",
    service.dialect.scriptField,
  ]);
  const data = await service.client.request({
    what: "create_op",
    query: `mutation ($schedule_op_form: ScheduleOpFormInput) { create_op(schedule_op_form: $schedule_op_form) { op { ${selection} } } }`,
    variables: { schedule_op_form: wireForm },
    reply: z.object({
      create_op: z.object({ op: z.object({ op_id: z.string().min(1) }).catchall(ifUsable) }),
    }),
    secrets,
    creates: true,
  });
  const { op } = data.create_op;
  return defined({
    opId: op.op_id,
    name: op.op_name,
    state: op.op_state,
    scriptUrl: op[service.dialect.scriptField],
  });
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
