/**
 * Pulumi's constructor formats four stack traces for each property of a resource, and maps every frame to its source.
 * That is a quarter of a large program's time, and only `PULUMI_DEBUG_PROMISE_LEAKS` ever prints them. So formatting
 * is switched off from the last transformation until that constructor ends, when none of the user's code runs.
 *
 * Frames are still captured, and V8 formats a trace when it is first read. So an error that is made in that time and
 * read later, such as Pulumi's "failed to register new resource", still shows the user's line.
 *
 * Each class switches it on again itself. A shared base class would add a frame, and Pulumi counts frames to find the
 * position that state records.
 * @module
 */

let usual: typeof Error.prepareStackTrace | undefined;

export function pauseStackTraces(): void {
  const format = Error.prepareStackTrace;
  // Without a formatter, no frame is mapped to its source, and there is little to save.
  if (usual || !format || process.env.PULUMI_DEBUG_PROMISE_LEAKS) return;
  usual = format;
  // Pulumi lifts the limit for the one trace from which it takes the position that state records.
  Error.prepareStackTrace = (error, frames) =>
    Error.stackTraceLimit === Number.POSITIVE_INFINITY ? format(error, frames) : "";
}

export function resumeStackTraces(): void {
  if (usual) Error.prepareStackTrace = usual;
  usual = undefined;
}
