/** Someone narrowed a template in the portal, perhaps in an emergency, and a change would put the old value back. */
import { listed, ours, say } from "../../common/phrase";
import { fieldOf, flagsIn, pathsOf, without } from "../form/partial";
import { differences, flagOf } from "../form/patch";
import { hidesReach, REACH_FIELDS, reachOf } from "../form/reach";
import type { FieldName, Form, PartialForm } from "../form/types";
import { excess } from "../schedule/pin";
import { type AddressSet, describeSize, formatSpan, intersect, subtract } from "../scope/addresses";
import { type Remark, remark } from "./remark";

/**
 * @param unedited the form as the code last left it
 * @param held the form that the portal has made of it
 */
export function undoneEditRemarks(unedited: Form, held: PartialForm, after: PartialForm): Remark[] {
  const hidden = pathsOf([...held.unknown, ...after.unknown]);
  const [was, now, next] = [unedited, held.form, after.form].map((form) => without(form, hidden)) as [
    Form,
    Form,
    Form,
  ];
  const [takenAway, changed] = [excess(was, now), differences(now, next)];
  const regained =
    hidesReach(held) || hidesReach(after)
      ? []
      : intersect(subtract(reachOf(was).addresses, reachOf(now).addresses), reachOf(next).addresses);
  return excess(next, now)
    .filter((path) => takenAway.includes(path) && changed.includes(path))
    .filter((path) => !isReach(path) || regained.length > 0)
    .map((path) => describe(path, now, isReach(path) ? regained : []));
}

function isReach(path: string): boolean {
  return REACH_FIELDS.some((name) => name === path);
}

function describe(path: string, held: Form, regained: AddressSet): Remark {
  const [flag] = flagsIn([path]);
  const value = flag === undefined ? held[fieldOf(path) as FieldName] : (flagOf(held, flag) ?? false);
  const line = `${flag ?? path}: ${JSON.stringify(value)}`;
  const effect =
    regained.length > 0
      ? say`took out ${ours(describeSize(regained))} (${listed(regained, formatSpan)})`
      : say`attacked less`;
  const keep =
    value === undefined
      ? say`delete ${path} from the code`
      : say`write ${[{ theirs: line, limit: 1000 }]}${ours(flag === undefined ? "" : " in featureFlags")}`;
  const message = say`Undoes an edit of ${path} in the portal, which ${effect}. To keep that edit, ${keep}.`;
  return { ...remark("danger", "portal-edit-undone", message), fields: [path] };
}
