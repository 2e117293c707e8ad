import { listAssetGroups, listRunners } from "../api/operations/account";
import { isSlot, type Phrase, renderPhrase, say, slot } from "../common/phrase";
import { UUID } from "../common/uuid";
import type { Remark, RemarkKind } from "../model/risk/remark";
import type { Accounts } from "./accounts";
import type { Entry } from "./entry";

/** The remarks that can hold the uuid of a Runner or an asset group. */
const KINDS: RemarkKind[] = ["launch", "recurring-launch", "runner", "target-added", "target-removed"];

/** Puts the name of each Runner and asset group before its uuid, as an approver knows only the name. */
export async function callByName(entries: Entry[], { services }: Accounts): Promise<Entry[]> {
  const hasUuid = ({ kind, message }: Remark): boolean =>
    KINDS.includes(kind) && UUID.test(renderPhrase(message, String));
  if (!entries.some(({ remarks }) => remarks.some(hasUuid))) return entries;
  // A name is only a help, so a list that cannot be read is no failure.
  const lists = await Promise.all(
    services.flatMap((service) => [
      listRunners(service).catch(() => []),
      listAssetGroups(service).catch(() => []),
    ]),
  );
  const names = new Map(lists.flat().map(({ uuid, name }) => [uuid.toLowerCase(), name]));
  const named = (part: Phrase[number]): Phrase => {
    if (isSlot(part)) return slot(part.slot, part.value.flatMap(named));
    const name = typeof part === "string" ? undefined : names.get(part.theirs.toLowerCase());
    return name ? say`${name} (${[part]})` : [part];
  };
  return entries.map((entry) => ({
    ...entry,
    remarks: entry.remarks.map((item) =>
      hasUuid(item) ? { ...item, message: item.message.flatMap(named) } : item,
    ),
  }));
}
