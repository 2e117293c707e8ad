import { fieldRemarks } from "./fields";
import { flagRemarks } from "./flags";
import { reachRemarks } from "./reach";
import type { Change, Remark } from "./remark";

/** What a change to a form means. `review` and `drift` both grade with this. */
export function explainChange(change: Change): Remark[] {
  return [...reachRemarks(change), ...flagRemarks(change), ...fieldRemarks(change)];
}
