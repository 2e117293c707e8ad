import type * as pulumi from "@pulumi/pulumi";
import type { ListQuery, Pentest } from "../../provider/api/types";
import type { ScheduleOpForm } from "../../provider/model/form/types";
import type { Connection } from "../connection";

/** What every look-up takes. */
export interface LookupArgs {
  /** The service to ask, if not the one in stack config or the environment. */
  connection?: Connection;
}

export interface GetPentestArgs extends LookupArgs {
  /** The pentest's id: an `Op`'s `opId`. */
  opId: string;
}

export interface GetPentestsArgs extends LookupArgs, ListQuery<keyof Pentest | (string & {})> {}

export interface GetWeaknessesArgs
  extends GetPentestArgs,
    ListQuery<"name" | "severity" | "score" | "vulnName" | (string & {})> {}

/** Give `uuid` or `name`. */
export interface GetOpTemplateArgs extends LookupArgs {
  uuid?: string;
  /** The exact name in the portal. It must be unique. */
  name?: string;
}

export interface GetByNameArgs extends LookupArgs {
  /** The exact name in the portal. It must be unique. */
  name: string;
}

export interface GetOpTemplateResult {
  uuid: string;
  templateName?: string;
  /** The whole form, without passwords. */
  scheduleOpForm: ScheduleOpForm;
}

/** A look-up's arguments, of which any part may be an output. */
export type OutputArgs<T> = T extends object ? { [Key in keyof T]: pulumi.Input<OutputArgs<T[Key]>> } : T;
