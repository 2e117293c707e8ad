import { groupBy } from "../../../provider/common/group";
import { parseNotice } from "../../../provider/common/notice";
import { listed, ours, type Phrase, renderPhrase, say } from "../../../provider/common/phrase";
import { count } from "../../../provider/common/text";
import { LEVELS, type Level, type Remark } from "../../../provider/review";
import { codeSpan } from "../../../report/formats/markdown";
import type { FailedPreview } from "../pulumi/preview";
import type { StackName } from "../pulumi/resources";
import {
  type Block,
  countFindings,
  nameHeading,
  sayOnce,
  sayStanding,
  sayWarningsOnce,
  staysOff,
  subjectOf,
  toBlocks,
} from "./blocks";
import {
  describeLevels,
  describeUnseen,
  isOpEvent,
  levelOf,
  type Report,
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

/** One line of a block, which is left out if the comment is full. */
interface Line {
  block: Block;
  text: string;
  level: Level;
  /** How many findings it stands for. */
  findings: number;
  isEvent: boolean;
  staysOff: boolean;
}

export function toMarkdown(report: Report): string {
  const level = levelOf(report);
  const verdict = `### ${level ? ICONS[level] : report.unseen.length > 0 ? "❔" : "✅"} ${show(verdictOf(report))}`;
  const said = sayWarningsOnce(report.warnings);
  const warnings = warningList(said);
  const standing = titledList(
    "As before this change",
    sayStanding(report.standing).map((note) => `- ${show(note)}`),
  );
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
  const figures = capped(
    blocks.flatMap((block) => (hasOneFigure(block) ? [] : namedFigures(block))),
    LIST_ROOM,
  );
  const all = blocks.flatMap(linesOf);
  const { kept, unused } = fit(
    all,
    LIMIT - FRAME - [verdict, warnings, standing, notes, ...unseen, ...figures].join("\n").length,
  );

  const unfolded = unfoldedAmong(blocks, level);
  const render = (wanted: (line: Line) => boolean): string[] =>
    Array.from(
      groupBy(
        all.filter((line) => kept.has(line) && wanted(line)),
        ({ block }) => block,
      ),
      ([block, lines]) =>
        [lines[0].staysOff ? heading(block) : opening(block), ...lines.map(({ text }) => text)].join("\n"),
    );
  return [
    verdict,
    level && `Findings: ${describeLevels(countFindings(blocks, said.length))}.`,
    describeCut(all.filter((line) => !kept.has(line))),
    ...render((line) => !line.staysOff && unfolded.has(line.block)),
    warnings,
    standing,
    fold("More changes", render((line) => !line.staysOff && !unfolded.has(line.block)).join("\n\n")) +
      fold("The hours of the week", figures.join("\n\n")) +
      fold("Flags that stay off", render((line) => line.staysOff).join("\n\n")) +
      fold("What could not be seen", unseen.join("\n")) +
      unmanagedFolds(report, unused),
    notes,
    markers(report.command, report.stack),
  ]
    .filter(Boolean)
    .map((part) => String(part).trimEnd())
    .join("\n\n");
}

/** All danger, and the first launches and cautions. */
function unfoldedAmong(blocks: Block[], worst: Level | undefined): Set<Block> {
  const events = blocks.filter(({ remarks }) => remarks.some(isOpEvent)).slice(0, MAX_UNFOLDED);
  const reachesIn = ({ table }: Block): string[] =>
    table?.rows.map(({ cells }) => show(cells[table.headings.indexOf("Reach")] ?? [])).filter(Boolean) ?? [];
  // The table of a fleet's launches has each site's reach, so that of its templates would say it again.
  const inView = new Set(events.flatMap(reachesIn));
  const isRepeat = (block: Block): boolean =>
    reachesIn(block).length > 0 && reachesIn(block).every((reach) => inView.has(reach));
  const others = blocks
    .filter((block) => block.level === "caution" || worst === "info" || reachesIn(block).length > 0)
    .filter((block) => !isRepeat(block) && !block.remarks.every(staysOff));
  return new Set([
    ...blocks.filter(({ level }) => level === "danger"),
    ...events,
    ...others.slice(0, MAX_UNFOLDED),
  ]);
}

/** A table's remarks are part of its opening, so that only rows are ever left out. */
function linesOf(block: Block): Line[] {
  const { names, remarks, table } = block;
  if (table === undefined) {
    return remarks.map((item) => ({
      block,
      text: bullet(block, item),
      level: item.level,
      findings: item.level === "danger" ? names.length : 1,
      isEvent: isOpEvent(item),
      staysOff: staysOff(item),
    }));
  }
  const isEvent = remarks.some(isOpEvent);
  const mildest = remarks.find(({ level }) => level !== "danger")?.level ?? "info";
  return table.rows.map(({ name, cells, dangers }) => ({
    block,
    text: tableRow([say`${name}`, ...cells]),
    level: dangers > 0 ? "danger" : mildest,
    findings: dangers || 1,
    isEvent,
    staysOff: false,
  }));
}

function opening(block: Block): string {
  const { remarks, table } = block;
  if (table === undefined) return heading(block);
  const headings = [nameHeading(block), ...table.headings];
  const bullets = remarks.map((item) => bullet(block, item));
  return [
    heading(block),
    ...bullets,
    "",
    tableRow(headings.map(ours)),
    `${"|---".repeat(headings.length)}|`,
  ].join("\n");
}

/** A bar ends a cell even inside a code span. */
function tableRow(cells: Phrase[]): string {
  return `| ${cells.map((cell) => show(cell).replaceAll("|", "\\u007c")).join(" | ")} |`;
}

function bullet(block: Block, item: Remark): string {
  const figure = item.figure && hasOneFigure(block) ? fenced(block.figures[0]?.lines ?? []) : [];
  return [`- ${ICONS[item.level]} ${show(item.message)}`, ...figure].join("\n  ");
}

/** One drawing stands under its remark. Several would crowd out the rest, so they are folded. */
function hasOneFigure({ names, figures, remarks }: Block): boolean {
  return (
    figures.length === 1 &&
    figures[0]?.names.length === names.length &&
    remarks.filter(({ figure }) => figure).length === 1
  );
}

function namedFigures({ figures }: Block): string[] {
  return figures.map(({ names, lines }) => [show(listed(names)), ...fenced(lines)].join("\n"));
}

function fenced(lines: string[]): string[] {
  return ["```text", ...lines, "```"];
}

export function failureToMarkdown({ stack, refusals, warnings }: FailedPreview): string {
  const where = stack ? say` in ${`${stack.project}/${stack.stack}`}` : [];
  const lines = sayOnce(refusals).map((refusal) => `- ${ICONS.danger} ${show(refusal)}`);
  return [
    `### ${ICONS.danger} The preview failed${show(where)}, so nothing was reviewed`,
    capped(lines, LIST_ROOM).join("\n") || "This provider refused nothing. The job's log has the cause.",
    warningList(
      sayWarningsOnce([...new Set(warnings)].map(parseNotice).filter(({ code }) => code !== "repeated")),
    ),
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

function heading(block: Block): string {
  const { names, action, table } = block;
  return `**${subjectOf(block)}** ${table ? "" : `${show(listed(names))} `}(${action})`;
}

function warningList(warnings: Phrase[]): string {
  return titledList(
    "Warnings",
    warnings.map((warning) => `- ${ICONS.caution} ${show(warning)}`),
  );
}

function titledList(title: string, lines: string[]): string {
  return lines.length === 0 ? "" : [`**${title}**`, ...capped(lines, LIST_ROOM)].join("\n");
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
function fit(lines: Line[], room: number): { kept: Set<Line>; unused: number } {
  const kept = new Set<Line>();
  // The flags that stay off go under a second copy of the heading.
  const opened = [new Set<Block>(), new Set<Block>()] as const;
  let used = 0;
  const take = (limit: number, wanted: (line: Line) => boolean): boolean => {
    for (const line of lines.filter((candidate) => wanted(candidate) && !kept.has(candidate))) {
      const blocks = opened[line.staysOff ? 1 : 0];
      const cost = line.text.length + 1 + (blocks.has(line.block) ? 0 : opening(line.block).length + 2);
      if (used + cost > limit) return false;
      used += cost;
      kept.add(line);
      blocks.add(line.block);
    }
    return true;
  };
  take(room / 2, ({ isEvent }) => isEvent);
  const isWhole =
    LEVELS.every((level) => take(room, (line) => line.level === level && !line.staysOff)) &&
    take(room, (line) => line.staysOff);
  return { kept, unused: isWhole ? room - used : 0 };
}

function describeCut(cut: Line[]): string | undefined {
  if (cut.length === 0) return undefined;
  const counts = { danger: 0, caution: 0, info: 0 };
  for (const { level, findings } of cut) counts[level] += findings;
  const total = counts.danger + counts.caution + counts.info;
  const events = cut.filter(({ isEvent }) => isEvent).length;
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
