import { listed, type Phrase, renderPhrase, say, verbatim } from "../../../provider/common/phrase";
import { count } from "../../../provider/common/text";
import { LEVELS, type Level, type Remark } from "../../../provider/review";
import { codeSpan } from "../../render/style";
import type { FailedPreview } from "../pulumi/preview";
import type { StackName } from "../pulumi/resources";
import { type Block, staysOff, toBlocks } from "./blocks";
import {
  describeLevels,
  describeUnseen,
  isOpEvent,
  levelOf,
  type Report,
  totalsOf,
  unmanagedGroups,
  verdictOf,
} from "./report";

/** The most that a GitHub comment holds. */
const LIMIT = 65_536;
/** Enough for the totals, the folds, the account of what was cut and the markers. */
const FRAME = 1500;
/** The most that warnings, notes or refusals each take. */
const LIST_ROOM = 8000;
const MAX_UNFOLDED = 20;
const ICONS: Record<Level, string> = { danger: "🛑", caution: "⚠️", info: "ℹ️" };

const show = (phrase: Phrase): string => renderPhrase(phrase, codeSpan);

export function toMarkdown(report: Report): string {
  const level = levelOf(report);
  const verdict = `### ${level ? ICONS[level] : report.unseen.length > 0 ? "❔" : "✅"} ${show(verdictOf(report))}`;
  const warnings = warningList(report.warnings);
  const notes = capped(
    report.notes.map((note) => `> ${show(note)}`),
    LIST_ROOM,
    "> ",
  ).join("\\\n");
  const unseen = capped(
    describeUnseen(report).map((item) => `- ${show(item)}`),
    LIST_ROOM,
  );
  const blocks = toBlocks(report.entries);
  const { lines, unused } = fit(
    blocks,
    LIMIT - FRAME - [verdict, warnings, notes, ...unseen].join("\n").length,
  );

  const shown = blocks.filter(({ remarks }) => remarks.some((item) => lines.has(item)));
  const isNews = ({ remarks }: Block): boolean => remarks.some((item) => !staysOff(item));
  const unfolded = new Set([
    ...shown
      .filter((block) => (block.level !== "info" || level === "info") && isNews(block))
      .slice(0, MAX_UNFOLDED),
    ...shown.filter(({ remarks }) => remarks.some(isOpEvent)).slice(0, MAX_UNFOLDED),
  ]);
  const render = (some: Block[], wanted: (item: Remark) => boolean): string[] =>
    some.flatMap((block) => {
      const items = block.remarks.filter(wanted).flatMap((item) => lines.get(item) ?? []);
      return items.length > 0 ? [heading(block), ...items].join("\n") : [];
    });
  const folded = render(
    shown.filter((block) => !unfolded.has(block)),
    (item) => !staysOff(item),
  );
  return [
    verdict,
    level && `Findings: ${describeLevels(totalsOf(report))}.`,
    describeCut(blocks, lines),
    ...render(
      shown.filter((block) => unfolded.has(block)),
      (item) => !staysOff(item),
    ),
    warnings,
    fold("More changes", folded.join("\n\n")) +
      fold("Flags that stay off", render(shown, staysOff).join("\n\n")) +
      fold("What could not be seen", unseen.join("\n")) +
      unmanagedFolds(report, unused),
    notes,
    markers(report.command, report.stack),
  ]
    .filter(Boolean)
    .map((part) => String(part).trimEnd())
    .join("\n\n");
}

export function failureToMarkdown({ stack, refusals, warnings }: FailedPreview): string {
  const where = stack ? say` in ${`${stack.project}/${stack.stack}`}` : [];
  const lines = refusals.map(
    ({ name, message }) => `- ${ICONS.danger} ${show(say`${name}: ${verbatim(message)}`)}`,
  );
  return [
    `### ${ICONS.danger} The preview failed${show(where)}, so nothing was reviewed`,
    capped(lines, LIST_ROOM).join("\n") || "This provider refused nothing. The job's log has the cause.",
    warningList([...new Set(warnings)]),
    markers("review", stack),
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** A pipeline finds its comment by these. The first tells the stacks of one pull request apart. */
function markers(command: string, stack: StackName | undefined): string {
  // Pulumi allows only these characters in such names, so any other is not from Pulumi, and could end the comment.
  const safe = (name: string): string => name.slice(0, 100).replace(/[^\w.-]/g, "_");
  const own = stack ? `<!-- pulumi-pentest:${command}:${safe(stack.project)}/${safe(stack.stack)} -->\n` : "";
  return `${own}<!-- pulumi-pentest:${command} -->`;
}

function heading({ type, names, action }: Block): string {
  return `**${names.length > 1 ? count(names.length, type) : type}** ${show(listed(names))} (${action})`;
}

function warningList(warnings: string[]): string {
  const lines = warnings.map((warning) => `- ${ICONS.caution} ${show(verbatim(warning))}`);
  return lines.length === 0 ? "" : ["**Warnings**", ...capped(lines, LIST_ROOM)].join("\n");
}

function fold(summary: string, content: string): string {
  return content && `<details><summary>${summary}</summary>\n\n${content}\n\n</details>\n`;
}

/** The first lines that fit, and how many more there are. */
function capped(lines: string[], room: number, prefix = "- "): string[] {
  let used = 0;
  const kept = lines.filter((line) => {
    used += line.length + 2;
    return used <= room;
  });
  return kept.length === lines.length
    ? kept
    : [...kept, `${prefix}${lines.length - kept.length} left out to fit one comment`];
}

/** The lines that fit: launches and cancellations first, with up to half the room, then worst first. */
function fit(blocks: Block[], room: number): { lines: Map<Remark, string>; unused: number } {
  const lines = new Map<Remark, string>();
  // The flags that stay off go under a second copy of the heading.
  const headed = [new Set<Block>(), new Set<Block>()] as const;
  let used = 0;
  const take = (limit: number, wanted: (item: Remark) => boolean): boolean => {
    for (const block of blocks) {
      for (const item of block.remarks.filter((candidate) => wanted(candidate) && !lines.has(candidate))) {
        const figure = item.figure ? ["```text", ...item.figure, "```"] : [];
        const line = [`- ${ICONS[item.level]} ${show(item.message)}`, ...figure].join("\n  ");
        const headings = headed[staysOff(item) ? 1 : 0];
        const cost = line.length + 1 + (headings.has(block) ? 0 : heading(block).length + 2);
        if (used + cost > limit) return false;
        used += cost;
        lines.set(item, line);
        headings.add(block);
      }
    }
    return true;
  };
  take(room / 2, isOpEvent);
  const isWhole =
    LEVELS.every((level) => take(room, (item) => item.level === level && !staysOff(item))) &&
    take(room, staysOff);
  return { lines, unused: isWhole ? room - used : 0 };
}

function describeCut(blocks: Block[], lines: Map<Remark, string>): string | undefined {
  const counts = { danger: 0, caution: 0, info: 0 };
  let events = 0;
  for (const { names, remarks } of blocks) {
    for (const item of remarks.filter((candidate) => !lines.has(candidate))) {
      counts[item.level] += names.length;
      if (isOpEvent(item)) events++;
    }
  }
  const total = counts.danger + counts.caution + counts.info;
  if (total === 0) return undefined;
  const among =
    events > 0 ? `; ${count(events, "launch or cancellation", "launches or cancellations")} among them` : "";
  return `**Left out to fit one comment:** ${count(total, "finding")} (${describeLevels(counts)}${among}). \`--format text\` shows all.`;
}

function unmanagedFolds(report: Report, room: number): string {
  const groups = unmanagedGroups(report);
  const folds = groups.map(({ title, items }) => {
    const lines = items.map(
      ({ name, uuid }) => `- ${show(name === uuid ? say`${uuid}` : say`${name ?? ""} ${uuid}`)}`,
    );
    return fold(title, capped(lines, room / groups.length).join("\n"));
  });
  return folds.join("");
}
