import type { Service } from "../api/service";
import { PentestError } from "../common/error";
import type { Run } from "./run";

/** Where one step gets what it cannot work out by itself. */
export interface Source {
  /** `check` and `review` only plan. `apply` also writes. */
  purpose: "check" | "apply" | "review";
  /** Nothing will be written in this run. Reads may then share a list, and the hour does not count. */
  isPreview: boolean;
  run: Run;
  /** Opened on first use. Only a preview goes on without one, if it has no key. */
  service(): Promise<Service | undefined>;
  now(): number;
  warn(message: string): void;
}

export async function requireService(source: Source): Promise<Service> {
  const service = await source.service();
  if (service === undefined) throw new PentestError("This step needs the service, and has no key for it.");
  return service;
}
