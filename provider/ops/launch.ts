import { createOp, type LaunchedOp, readScriptUrl } from "../api/opCalls";
import { poll, SEARCH } from "../api/retry";
import type { Service } from "../api/service";
import { isUnclear } from "../api/serviceError";
import { messageOf, PentestError } from "../form/error";
import type { Catalogue } from "../form/flags";
import { scansRanges } from "../form/opTypes";
import { printable } from "../form/text";
import type { Form } from "../form/types";
import { toWire } from "../form/wire";
import { listLiveOps } from "./live";
import { readTag, type Tag } from "./tag";

export interface Launch {
  /** With its final name. */
  form: Form;
  catalogue: Catalogue | undefined;
  /** Without one, nothing is looked up. */
  tag: Tag | undefined;
  secrets: readonly string[];
}

/** Launches at most one pentest, or adopts the live one that an interrupted run launched. */
export async function launch(service: Service, request: Launch): Promise<LaunchedOp> {
  const earlier = request.tag && (await findEarlier(service, request.tag));
  if (earlier) {
    service.runtime.warn(
      `Adopted the live pentest ${printable(earlier.opId)}, which an earlier run launched. Nothing new was launched.`,
    );
  }
  const op = earlier ?? (await sendOnce(service, request));
  if (op.scriptUrl !== undefined || !scansRanges(request.form)) return op;

  // The op exists, so from here on nothing may fail.
  const scriptUrl = await readScriptUrl(service, op.opId).catch(() => undefined);
  if (scriptUrl === undefined && request.form.runnerUuid === undefined) {
    service.runtime.warn(
      `The service gave no launch script for the pentest ${printable(op.opId)}. Try \`pulumi refresh\`, or copy it from the portal.`,
    );
  }
  return { ...op, scriptUrl };
}

async function findEarlier(service: Service, tag: Tag): Promise<LaunchedOp | undefined> {
  const ours = await liveOpsOf(service, tag).catch((error: unknown) => {
    throw new PentestError(
      `Nothing was launched, as the live pentests could not be checked for an earlier launch. ${messageOf(error)}`,
    );
  });
  const [only] = ours;
  if (only === undefined || (ours.length === 1 && readTag(only.name)?.what === tag.what)) return only;
  const ids = ours.map(({ opId }) => printable(opId));
  throw new PentestError(
    `Nothing was launched: this resource already has a live pentest with other inputs (${ids.join(", ")}), from an ` +
      `interrupted run or kept by retainOnDelete. Let it finish, or run \`pulumi-pentest stop ${ids[0]}\`, then try again.`,
  );
}

async function liveOpsOf(service: Service, tag: Tag): Promise<LaunchedOp[]> {
  const live = await listLiveOps(service);
  return live.filter(({ name }) => readTag(name)?.who === tag.who);
}

async function sendOnce(service: Service, { form, catalogue, tag, secrets }: Launch): Promise<LaunchedOp> {
  try {
    const op = await createOp(service, toWire(form, service.dialect.agentType, catalogue), secrets);
    if (tag && op.name !== undefined && readTag(op.name)?.what !== tag.what) {
      service.runtime.warn(
        `The service changed the name of the pentest ${printable(op.opId)}, so an interrupted launch could not be found again. Try a shorter opName.`,
      );
    }
    return op;
  } catch (error) {
    if (!isUnclear(error)) throw new PentestError(`Nothing was launched. ${messageOf(error)}`);
    const found = tag && (await poll(service.runtime, SEARCH, () => findLaunched(service, tag)));
    if (found) return found;
    const advice = tag
      ? `It was not sent again, and no such pentest was seen within ${SEARCH.timeoutMs / 1000} s. Running again is safe: it looks first, and adopts the pentest if it has appeared.`
      : "The pentest may have started, and with launchTag: false it cannot be looked for. Check the portal before you run again.";
    throw new PentestError(`${error.message} ${advice}`);
  }
}

async function findLaunched(service: Service, tag: Tag): Promise<LaunchedOp | undefined> {
  try {
    return (await liveOpsOf(service, tag)).find(({ name }) => readTag(name)?.what === tag.what);
  } catch (error) {
    if (error instanceof PentestError) return undefined; // Keep looking.
    throw error;
  }
}
