import type { Service } from "../api/service";
import { PentestError } from "../common/error";
import type { Notice } from "../common/notice";
import type { Run } from "./run";

/**
 * Who asks for a plan. `check` is the part of an `up` before a step's first write, and `apply` is the step itself,
 * or a refresh.
 */
export type Phase = "preview" | "review" | "check" | "apply";

/** Where one step gets what it cannot work out by itself. */
export interface Source {
  phase: Phase;
  run: Run;
  /** Opened on first use. Only a dry run goes on without one, if it has no key. */
  service(): Promise<Service | undefined>;
  now(): number;
  warn(notice: Notice): void;
}

/** Nothing will be written in this run. Reads may then share a list, and the hour does not count. */
export function isDryRun(phase: Phase): boolean {
  return phase === "preview" || phase === "review";
}

export async function requireService(source: Source): Promise<Service> {
  const service = await source.service();
  if (service === undefined) throw new PentestError("This step needs the service, and has no key for it.");
  return service;
}
