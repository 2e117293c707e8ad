/** A failure that is explained in full by its message: what failed, why, and what to do. */
export class PentestError extends Error {
  override name = "PentestError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** What to tell the user of any error. A stack trace is never part of it. */
export function describeError(error: unknown): string {
  return error instanceof PentestError
    ? error.message
    : `pulumi-pentest met a fault of its own; please report it: ${messageOf(error)}`;
}
