/**
 * Pulumi's constructor takes four stack traces for each property of a resource, and maps every frame to its source.
 * That is a quarter of a large program's time, and only `PULUMI_DEBUG_PROMISE_LEAKS` ever prints them. So they are
 * paused from the last transformation until that constructor ends, when none of the user's code runs. The position
 * that state records for a resource is not affected: Pulumi sets a limit of its own for that.
 *
 * Each class resumes them itself. A shared base class would add a frame, and Pulumi counts frames to find that position.
 * @module
 */

let usualLimit: number | undefined;

export function pauseStackTraces(): void {
  if (process.env.PULUMI_DEBUG_PROMISE_LEAKS) return;
  usualLimit ??= Error.stackTraceLimit;
  Error.stackTraceLimit = 0;
}

/** @param thrown an error from the pause, which is given the trace that it lacks */
export function resumeStackTraces(thrown?: unknown): void {
  if (usualLimit === undefined) return;
  Error.stackTraceLimit = usualLimit;
  usualLimit = undefined;
  if (thrown instanceof Error) Error.captureStackTrace(thrown, resumeStackTraces);
}
