/** Finds addresses that one resource newly reaches, and that another template says must not be attacked. */

import { cachedTemplateListing } from "../api/operations/templateCache";
import { listed, ours, say } from "../common/phrase";
import { firstPassing } from "../common/search";
import { hasPath } from "../model/form/partial";
import type { Form } from "../model/form/types";
import { detailsOf } from "../model/risk/reach";
import { type Remark, remark } from "../model/risk/remark";
import {
  type AddressSet,
  compareSpans,
  describeSize,
  formatSpan,
  intersect,
  type Span,
  toSet,
} from "../model/scope/addresses";
import { scopeOf } from "../model/scope/scope";
import type { KnownTemplate } from "../resources/explanation";
import type { ReadStep, ReviewContext, StepReview } from "./step";

interface Exclusion extends Span {
  /** Absent if the preview does not show the template. */
  known?: KnownTemplate;
  name: string;
  /** The addresses are a secret of this stack, or could be one of another. */
  isSecret: boolean;
}

/** Adds its remarks to the outcomes. */
export async function checkExclusions(
  outcomes: Map<ReadStep, StepReview>,
  context: ReviewContext,
): Promise<void> {
  const reaching = [...outcomes].filter(([, { newlyReached }]) => newlyReached?.length);
  if (reaching.length === 0) return;
  const { exclusions, unread } = await collect(context);
  const overlapping = indexOf(exclusions);
  for (const [step, outcome] of reaching) {
    const reached = outcome.newlyReached ?? [];
    const self = context.run.templates.get(step.urn);
    const found = reached.flatMap(overlapping).filter(({ known }) => !known || known !== self);
    const others = unread.filter((known) => known !== self);
    const dropped = others.filter(({ isDropped }) => isDropped).map(({ name }) => name);
    const remarks = [...outcome.remarks, ...describe(reached, found)];
    if (dropped.length > 0) {
      const message = say`It may reach what ${listed(dropped)} excluded in secret, as this change drops that template.`;
      remarks.push(remark("danger", "scope-unseen", message));
    }
    const hidden = others.length > 0 ? [{ why: "secret" as const, what: "other templates' exclusions" }] : [];
    outcomes.set(step, { ...outcome, remarks, unseen: [...(outcome.unseen ?? []), ...hidden] });
  }
}

/** @returns `unread` are the templates of the preview whose blacklist is hidden, and which no key could read. */
async function collect({
  run,
  accounts,
}: ReviewContext): Promise<{ exclusions: Exclusion[]; unread: KnownTemplate[] }> {
  const exclusions: Exclusion[] = [];
  const add = (form: Form | undefined, owner: Omit<Exclusion, keyof Span>): void => {
    for (const span of scopeOf(form?.opParamBlacklist).addresses) exclusions.push({ ...span, ...owner });
  };
  const hides = ({ before, after }: KnownTemplate): boolean =>
    [before, after].some((side) => hasPath(side?.unknown ?? [], "opParamBlacklist"));
  const shown = new Set(run.templates.values());
  for (const known of shown)
    for (const side of [known.before, known.after])
      add(side?.form, { known, name: known.name, isSecret: false });

  const listings = await Promise.all(
    accounts.services
      .filter(({ dialect }) => dialect.can("readTemplates"))
      .map((service) => accounts.attempt(() => cachedTemplateListing(service))),
  );
  const unread = new Set([...shown].filter(hides));
  for (const template of listings.flatMap((listing) => listing?.templates ?? [])) {
    const known = run.templates.get(template.uuid.toLowerCase());
    if (known) unread.delete(known);
    add(template.form, {
      known,
      name: known?.name ?? template.name ?? template.uuid,
      isSecret: !known || hides(known),
    });
  }
  return { exclusions, unread: [...unread] };
}

/** A search for the exclusions that overlap a span, without a look at each for each. */
function indexOf(exclusions: Exclusion[]): (span: Span) => Exclusion[] {
  const sorted = exclusions.toSorted(compareSpans);
  let furthest = -1n;
  const reaches = sorted.map(({ last }) => {
    if (last > furthest) furthest = last;
    return furthest;
  });
  return ({ first, last }) => {
    let at = firstPassing(reaches, (reach) => reach >= first);
    const found: Exclusion[] = [];
    for (let next = sorted[at]; next !== undefined && next.first <= last; next = sorted[++at])
      if (next.last >= first) found.push(next);
    return found;
  };
}

function describe(reached: AddressSet, found: Exclusion[]): Remark[] {
  const names = (exclusions: Exclusion[]): ReturnType<typeof listed> =>
    listed([...new Set(exclusions.map(({ name }) => name))]);
  const plain = found.filter(({ isSecret }) => !isSecret);
  const secret = found.filter(({ known, isSecret }) => known && isSecret);
  const unmanaged = found.filter(({ known }) => !known);
  const kind = "exclusion-elsewhere";
  const remarks: Remark[] = [];
  if (plain.length > 0) {
    const addresses = intersect(reached, toSet(plain));
    const message = say`Reaches ${ours(describeSize(addresses))} that the template ${names(plain)} excludes: ${listed(addresses, formatSpan)}.`;
    remarks.push({
      ...remark("danger", kind, message),
      fields: ["opParamBlacklist"],
      details: detailsOf(addresses),
    });
  }
  if (secret.length > 0)
    remarks.push(
      remark("danger", kind, say`Reaches addresses that the template ${names(secret)} excludes in secret.`),
    );
  if (unmanaged.length > 0 && remarks.length === 0)
    remarks.push(
      remark(
        "caution",
        kind,
        say`Reaches addresses that the account's template ${names(unmanaged)} excludes.`,
      ),
    );
  return remarks;
}
