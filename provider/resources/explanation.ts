/** What a resource tells `review` and `drift`. */
import type { Pentest } from "../api/types";
import type { Phrase } from "../common/phrase";
import type { Catalogue } from "../model/form/flags";
import type { Form, PartialForm } from "../model/form/types";
import type { Judged } from "../model/guardrails";
import type { Remark } from "../model/risk/remark";
import type { AddressSet } from "../model/scope/addresses";

/** Something that matters and could not be seen: it is a secret, not known until apply, or was not read. */
export interface Unseen {
  why: "secret" | "unknown" | "unread";
  /** In our words alone, such as a field's name. */
  what: string;
}

/** A template as a launch in the same run would find it. */
export interface Outlook extends PartialForm {
  uuid?: string;
  /** Those of `unknown` that are secret. */
  secret?: string[];
  catalogue?: Catalogue;
  /** The fields in its code but passwords, if all of them can be seen. */
  declared?: Form;
  /** Why the fields and flags that the portal owns are missing from `form`, if they are. */
  lacksPortal?: Unseen["why"];
}

/** What a review knows of a template that the preview shows. */
export interface KnownTemplate {
  /** The resource's name. */
  name: string;
  /** As state has it. Absent if it is new. */
  before?: Outlook;
  /** As this run's plan leaves it. Absent if the run does not write it. */
  after?: Outlook;
  /** The stack stops managing it. */
  isDropped?: boolean;
  /** What the review says of it. */
  remarks: Remark[];
}

export interface Recollection {
  catalogue?: Catalogue;
  template?: Outlook;
  pentest?: Pentest;
}

export interface Surroundings {
  /** All that the service and the stack's state say of flags. */
  catalogue: Catalogue | undefined;
}

export interface Explanation {
  remarks: Remark[];
  unseen?: Unseen[];
  /** The id of the existing object that a create takes over. */
  adopts?: string;
  /** What a template's plan makes of it. */
  template?: { before?: Outlook; after: Outlook };
  /** The addresses that nothing reviewed earlier has let this resource reach. */
  newlyReached?: AddressSet;
  /** The form that is written or launched, for judging by other guardrails. */
  subject?: Omit<Judged, "catalogue">;
}

export interface DriftSubject<State> {
  urn: string;
  /** With its secrets hidden. */
  state: State;
  /** With those secrets that were exported. It is for comparing, and none of it may be shown. */
  revealed: State;
}

export interface Drift extends Pick<Explanation, "remarks" | "unseen"> {
  urn: string;
}

export interface Unmanaged {
  /** The account's objects that the stack does not manage. */
  unmanaged: { uuid: string; name?: string }[];
  /** Why that list may be short. */
  gap?: Phrase;
}

/** Each hidden path of a form, with the reason. */
export function unseenPaths(paths: readonly string[], secret: readonly string[]): Unseen[] {
  return paths
    .filter((path) => path !== "passwordsToSpray") // That they change is all that a reviewer needs.
    .map((path) => ({
      why: secret.includes(path) ? "secret" : "unknown",
      what: path.split(".", 1)[0] ?? path,
    }));
}
