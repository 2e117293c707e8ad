/** A failure that is explained in full by its message: what failed, why, and what to do. */
export class PentestError extends Error {
  override name = "PentestError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The code of a system or library error, such as `ENOENT`. Unlike its message, it quotes nothing. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error && typeof error.code === "string" ? error.code : undefined;
}

/** What to include in a report of a fault. */
function howToReport(): string {
  const { version }: { version: string } = require("pulumi-pentest/package.json");
  return (
    `Please report it to the package's maintainers, with this message, the command that you ran, the output of \`pulumi version\`, ` +
    `and these versions: pulumi-pentest ${version}, Node ${process.version}. Leave out keys, passwords and script URLs.`
  );
}

/** What to tell the user of any error. A stack trace is never part of it. */
export function describeError(error: unknown): string {
  return error instanceof PentestError
    ? error.message
    : `pulumi-pentest met a fault of its own: ${messageOf(error).replace(/\.$/, "")}. ${howToReport()}`;
}
