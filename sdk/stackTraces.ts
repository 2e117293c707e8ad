/**
 * Pulumi's constructor takes four stack traces for each property of a resource, and maps every frame to its source.
 * That is a quarter of a large program's time, and only `PULUMI_DEBUG_PROMISE_LEAKS` ever prints them. So they are
 * skipped from the last transformation until that constructor ends, when none of the user's code runs.
 *
 * Pulumi's own errors, such as "failed to register new resource", must still show the user's line. They are made
 * before or after it goes through the properties, so only in between are no frames captured. V8 formats an error's
 * frames when they are first read, which for these is after the constructor.
 *
 * Each class resumes the traces itself. A shared base class would add a frame, and Pulumi counts frames to find the
 * position that state records.
 * @module
 */

let usual: Pick<ErrorConstructor, "prepareStackTrace" | "stackTraceLimit"> | undefined;

/** @param props as they go to Pulumi */
export function pauseStackTraces(props: Record<string, unknown>): void {
  const { prepareStackTrace: format, stackTraceLimit } = Error;
  // Without a formatter, no frame is mapped to its source, and there is little to save.
  if (usual || !format || process.env.PULUMI_DEBUG_PROMISE_LEAKS) return;
  usual = { prepareStackTrace: format, stackTraceLimit };
  // Pulumi lifts the limit for the one trace from which it takes the position that state records.
  Error.prepareStackTrace = (error, frames) =>
    Error.stackTraceLimit === Number.POSITIVE_INFINITY ? format(error, frames) : "";
  const keys = Object.keys(props);
  limitFramesOnRead(props, 0, keys[0]);
  limitFramesOnRead(props, stackTraceLimit, keys.at(-1));
}

function limitFramesOnRead(props: Record<string, unknown>, limit: number, key = ""): void {
  const value = props[key];
  Object.defineProperty(props, key, {
    get() {
      if (usual) Error.stackTraceLimit = limit;
      return value;
    },
  });
}

export function resumeStackTraces(): void {
  Object.assign(Error, usual);
  usual = undefined;
}
