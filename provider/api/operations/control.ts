import * as z from "zod";
import { optional, type Service } from "../service";

/** Cancels, pauses or resumes, and gives the state in the reply. Each is safe to repeat. */
export async function controlOp(
  service: Service,
  action: "cancel" | "pause" | "resume",
  opId: string,
): Promise<string | undefined> {
  const what = `${action}_op`;
  const data = await service.client.request({
    what,
    query: `mutation ($op_id: String!) { ${what}(op_id: $op_id) { op_id op_state } }`,
    variables: { op_id: opId },
    reply: z.record(z.string(), optional(z.object({ op_state: z.string().optional().catch(undefined) }))),
  });
  return data[what]?.op_state;
}
