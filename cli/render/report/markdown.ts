import { renderPhrase } from "../../../provider/common/phrase";
import { count } from "../../../provider/common/text";
import { LEVELS, type Level, type Remark, worstOf } from "../../../provider/model/risk/remark";
import { codeSpan } from "../style";
import { describeLevels, type Entry, isOpEvent, type Report, totalsOf, verdictOf } from "./report";

/** The most that a GitHub comment holds. */
const LIMIT = 65_536;
/** Enough for the verdict, the totals, the folds, the account of what was cut and the marker. */
const FRAME = 1000;
const MAX_UNFOLDED = 20;
const ICONS: Record<Level, string> = { danger: "🛑", caution: "⚠️", info: "ℹ️" };

export function toMarkdown(report: Report): string {
  const notes = report.notes.map((note) => `> ${renderPhrase(note, codeSpan)}`).join("\n>\n");
  const { lines, unused } = fit(report.entries, LIMIT - FRAME - notes.length);
  const shown = report.entries.filter((entry) => entry.findings.some((item) => lines.has(item)));
  const block = (entry: Entry): string =>
    [`${heading(entry)}\n`, ...entry.findings.flatMap((item) => lines.get(item) ?? [])].join("\n");

  const worst = worstOf(report.entries);
  const unfolded = new Set([
    ...shown.filter(({ level }) => level !== "info" || worst === "info").slice(0, MAX_UNFOLDED),
    ...shown.filter(({ findings }) => findings.some(isOpEvent)).slice(0, MAX_UNFOLDED),
  ]);
  const folded = shown.filter((entry) => !unfolded.has(entry));
  return [
    `### ${worst ? ICONS[worst] : "✅"} ${verdictOf(report)}`,
    worst && `Findings: ${describeLevels(totalsOf(report))}.`,
    describeCut(report.entries, lines),
    ...shown.filter((entry) => unfolded.has(entry)).map(block),
    folded.length > 0 && fold(count(folded.length, "more resource"), folded.map(block).join("\n\n")),
    unmanagedFold(report.unmanaged ?? [], unused),
    notes,
    `<!-- pulumi-pentest:${report.command} -->`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

function heading({ type, name, action }: Entry): string {
  return `**${type}** ${codeSpan(name)} (${action})`;
}

function fold(summary: string, content: string): string {
  return `<details><summary>${summary}</summary>\n\n${content}\n\n</details>`;
}

/** The lines that fit: launches and cancellations first, with up to half the room, then worst first. */
function fit(entries: Entry[], room: number): { lines: Map<Remark, string>; unused: number } {
  const lines = new Map<Remark, string>();
  const headed = new Set<Entry>();
  let used = 0;
  const take = (limit: number, wanted: (item: Remark) => boolean): boolean => {
    for (const entry of entries) {
      for (const item of entry.findings.filter((candidate) => wanted(candidate) && !lines.has(candidate))) {
        const line = `- ${ICONS[item.level]} ${renderPhrase(item.message, codeSpan)}`;
        const cost = line.length + 1 + (headed.has(entry) ? 0 : heading(entry).length + 3);
        if (used + cost > limit) return false;
        used += cost;
        lines.set(item, line);
        headed.add(entry);
      }
    }
    return true;
  };
  take(room / 2, isOpEvent);
  const isWhole = LEVELS.every((level) => take(room, (item) => item.level === level));
  return { lines, unused: isWhole ? room - used : 0 };
}

function describeCut(entries: Entry[], lines: Map<Remark, string>): string | undefined {
  const cut = entries.flatMap(({ findings }) => findings.filter((item) => !lines.has(item)));
  if (cut.length === 0) return undefined;
  const counts = { danger: 0, caution: 0, info: 0 };
  for (const { level } of cut) counts[level]++;
  const events = cut.filter(isOpEvent).length;
  const among =
    events > 0 ? `; ${count(events, "launch or cancellation", "launches or cancellations")} among them` : "";
  return `**Left out to fit one comment:** ${count(cut.length, "finding")} (${describeLevels(counts)}${among}). \`--format text\` shows all.`;
}

function unmanagedFold(templates: NonNullable<Report["unmanaged"]>, room: number): string | undefined {
  if (templates.length === 0) return undefined;
  const lines: string[] = [];
  let used = 0;
  for (const { name = "", uuid } of templates) {
    const line = `- ${codeSpan(name)} ${codeSpan(uuid)}`;
    used += line.length + 1;
    if (used > room) break;
    lines.push(line);
  }
  if (lines.length < templates.length)
    lines.push(`- ${templates.length - lines.length} left out to fit one comment`);
  return fold(`${count(templates.length, "template")} that this stack does not manage`, lines.join("\n"));
}
