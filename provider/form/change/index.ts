import { fieldFindings } from "./fieldFindings";
import type { Change, Finding } from "./finding";
import { flagFindings } from "./flagFindings";
import { reachFindings } from "./reachFindings";

/** What a change to a form means. `review` and `drift` both grade with this. */
export function explainChange(change: Change): Finding[] {
  return [...reachFindings(change), ...flagFindings(change), ...fieldFindings(change)];
}
