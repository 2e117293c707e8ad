import type { ReadFailure } from "../../../programme/accounts";
import { describeNotice } from "../../../provider/common/notice";
import { renderPhrase } from "../../../provider/common/phrase";
import { compareLevels, type Level } from "../../../provider/review";
import { toJson } from "../../../report/formats/json";
import { painterFor } from "../../colours";
import { printFailures } from "../../connect";
import { EXIT, type ExitCode, type Format, type Io, printLines, type ServiceOptions } from "../../io";
import { toMarkdown } from "./markdown";
import { levelOf, type Report, totalsOf, verdictOf } from "./report";
import { toText } from "./text";

export interface PrintOptions extends ServiceOptions {
  format?: Format;
  failOn?: Level;
  strict?: boolean;
}

export function formatOf(io: Io, { format }: PrintOptions): Format {
  return format ?? (io.stdout.isTTY ? "text" : "markdown");
}

/** Prints a report, worst first, and gives the exit code that it earns. */
export function printReport(
  io: Io,
  unsorted: Report,
  options: PrintOptions,
  regions: ReadFailure[],
): ExitCode {
  const hasFailed = regions.length + unsorted.failures.length > 0;
  const unseen = hasFailed
    ? [...unsorted.unseen, { why: "unread" as const, what: "what a service failed to give" }]
    : unsorted.unseen;
  const report = { ...unsorted, unseen, entries: unsorted.entries.toSorted(compareLevels) };
  const renderers: Record<Format, () => string> = {
    markdown: () => toMarkdown(report),
    text: () => toText(report, painterFor(io)),
    json: () => toJson(toDocument(report)),
  };
  printLines(io.stdout, renderers[formatOf(io, options)]());
  printFailures(io, regions);
  for (const message of report.failures) printLines(io.stderr, `error: ${message}`);
  if (hasFailed) return EXIT.failed;
  if (options.strict && unseen.length > 0) {
    printLines(io.stderr, "error: Not everything could be seen, and --strict is set.");
    return EXIT.failed;
  }
  const level = levelOf(report);
  const isReached = options.failOn && level && compareLevels({ level }, { level: options.failOn }) <= 0;
  return isReached ? EXIT.thresholdReached : EXIT.fine;
}

/** The shape is documented in docs/commands.md. Members may be added, never changed. */
function toDocument(report: Report): object {
  const standing = report.standing.map(({ kind: code, resource, message }) => ({
    code,
    resource,
    message: renderPhrase(message, String),
  }));
  return {
    version: 1,
    level: levelOf(report) ?? null,
    verdict: renderPhrase(verdictOf(report), String),
    ...report.stack,
    totals: totalsOf(report),
    resources: report.entries.map(({ urn, name, type, action, level, remarks }) => ({
      ...{ urn, name, type, action, level },
      findings: remarks.map(({ isStanding: _, ...item }) => ({
        ...item,
        message: renderPhrase(item.message, String),
      })),
    })),
    ...(report.unmanaged && { unmanaged: [], ...unmanagedMembers(report.unmanaged) }),
    unseen: report.unseen,
    warnings: [...report.warnings, ...standing].map(describeNotice),
    notices: report.warnings,
    standing,
    notes: report.notes.map((note) => renderPhrase(note, String)),
  };
}

/** `unmanaged` has the templates. Anything else has a member of its own, such as `unmanagedSchedules`. */
function unmanagedMembers(all: NonNullable<Report["unmanaged"]>): Record<string, object[]> {
  const members: Record<string, object[]> = {};
  for (const { noun, ...item } of all) {
    const key =
      noun === "template" ? "unmanaged" : `unmanaged${noun.charAt(0).toUpperCase()}${noun.slice(1)}s`;
    members[key] ??= [];
    members[key].push(item);
  }
  return members;
}
