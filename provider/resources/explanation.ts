/** What a resource tells `review` and `drift`. */

import type { Pentest } from "../api/types";
import type { Phrase } from "../common/phrase";
import type { Catalogue } from "../model/form/flags";
import { fieldOf, withoutPasswords } from "../model/form/partial";
import type { Form, PartialForm, Unknown } from "../model/form/types";
import type { AcceptedForm } from "../model/risk/accepted";
import type { Remark } from "../model/risk/remark";
import type { AddressSet } from "../model/scope/addresses";

/** A template as a launch in the same run would find it. */
export interface PredictedTemplate extends PartialForm {
  uuid?: string;
  catalogue?: Catalogue;
  /** The fields in its code but passwords, if all of them can be seen. */
  declared?: Form;
  /** Absent if it is a secret, or this program does not manage the template. */
  accepted?: AcceptedForm;
}

/** A template before and after a step. No value that is or was a secret is in either. */
export interface Prediction {
  /** Absent if it is new. */
  before?: PredictedTemplate;
  after: PredictedTemplate;
}

/** What a review knows of a template that the preview shows. */
export interface KnownTemplate {
  /** The resource's name. */
  name: string;
  /** As state has it. Absent if it is new. */
  before?: PredictedTemplate;
  /** The secrets among its declared values, as state has them. */
  secrets?: Unknown[];
  /** As this run's plan leaves it. Absent if the run does not write it. */
  after?: PredictedTemplate;
  /** The stack stops managing it. */
  isDropped?: boolean;
  /** What the review says of it. */
  remarks: Remark[];
}

export interface KnownFromState {
  catalogue?: Catalogue;
  template?: Pick<KnownTemplate, "before" | "secrets">;
  pentest?: Pentest;
}

export interface ExplainContext {
  /** All that the service and the stack's state say of flags. */
  catalogue: Catalogue | undefined;
  now: number;
  /** The form in the inputs of the last apply. Absent if the resource is new, or a refresh has replaced those. */
  lastDeclared?: Form;
}

export interface Explanation {
  remarks: Remark[];
  /** What matters and could not be seen. Each costs the review its green tick. */
  unseen?: Unknown[];
  /** The addresses that nothing reviewed earlier has let this resource reach. */
  newlyReached?: AddressSet;
  /** The addresses that it attacks, and that it did not before. */
  newlyAttacked?: AddressSet;
  /** The form that is written or launched, for judging by other guardrails. */
  subject?: PartialForm;
}

export interface DriftSubject<State> {
  urn: string;
  /** With its secrets hidden. */
  state: State;
  /** With those secrets that were exported. It is for comparing, and none of it may be shown. */
  revealed: State;
}

export interface Drift extends Pick<Explanation, "remarks" | "unseen"> {
  /** Empty for an object that no resource holds, which has a `name` instead. */
  urn: string;
  name?: string;
}

export interface Unmanaged {
  /** The account's objects that the stack does not manage. */
  unmanaged: { uuid: string; name?: string }[];
  /** Why that list may be short. */
  gap?: Phrase;
}

/** The fields of which some part is not known. Of passwords, a reviewer needs to know only that they change. */
export function unseenFields(unknown: readonly Unknown[]): Unknown[] {
  return withoutPasswords(unknown).map(({ what, why }) => ({ what: fieldOf(what), why }));
}
