/** A failure that is explained in full by its message: what failed, why, and what to do. */
export class PentestError extends Error {
  override name = "PentestError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
