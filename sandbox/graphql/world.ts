import type { Quirks, SandboxOptions } from "../options";
import type { Portal } from "../portal/portal";

/** One sandbox, as its resolvers see it. */
export interface World {
  portal: Portal;
  options: SandboxOptions;
  quirks: Quirks;
  origin: string;
  now(): number;
}

/** UTC without a zone, and on a whole second without a fraction. */
export function timestamp(at: number | undefined, microseconds = 0): string | null {
  if (at === undefined) return null;
  const toMillisecond = new Date(at + Math.floor(microseconds / 1000)).toISOString().slice(0, -1);
  return `${toMillisecond}${String(microseconds % 1000).padStart(3, "0")}`.replace(".000000", "");
}
