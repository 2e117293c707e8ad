/** A report for a job's summary or a comment. Other people's text goes into code spans. */
import { type Phrase, renderPhrase } from "../../provider/common/phrase";
import { printable } from "../../provider/common/text";
import { headerOf, type ReportBlock, type ReportDocument, sectionsOf, type Tone } from "../document";
import { withoutBreakHints } from "./markup";
import { columns, toText } from "./text";

const ICONS: Record<Tone, string> = { good: "✅", bad: "🛑", warn: "⚠️", info: "ℹ️", soft: "ℹ️" };

export function writeMarkdown(document: ReportDocument): string {
  const { filter, tone, verdict } = document;
  return [
    ...(filter ? [show(filter)] : []),
    `### ${ICONS[tone]} ${verdict}`,
    headerOf(document).map(show).join(" "),
    ...sectionsOf(document).flatMap(({ title, blocks }) => [
      ...(title ? [`#### ${show(title)}`] : []),
      ...blocks.flatMap(paragraphsOf),
    ]),
  ].join("\n\n");
}

function paragraphsOf(block: ReportBlock): string[] {
  if ("figure" in block) return [];
  if ("lines" in block) return block.lines.map(show);
  // A pipe would end a code span in a Markdown table, so a table is an indented block of code.
  if ("rows" in block)
    return [
      columns([block.headings, ...block.rows.map((row) => row.map(toText))])
        .map((line) => `    ${line}`)
        .join("\n"),
    ];
  const items = block.items.map(({ tag, headline, details, link }) =>
    [
      `- **${tag}** ${show(headline)}`,
      ...details.map(show),
      ...(link ? [`In the portal: ${codeSpan(link, link.length)}`] : []),
    ].join("\n  - "),
  );
  return [items.join("\n")];
}

function show(phrase: Phrase): string {
  return renderPhrase(phrase, (text, limit) => codeSpan(withoutBreakHints(text), limit));
}

/** Inside a code span nothing is markup, a link or a mention. Never put one in a table: a pipe would end it. */
export function codeSpan(text: string, limit?: number): string {
  const shown = printable(text, limit);
  if (shown.trim() === "") return `\`"${shown}"\``;
  const longestRun = Math.max(0, ...Array.from(shown.matchAll(/`+/g), ([run]) => run.length));
  const fence = "`".repeat(longestRun + 1);
  const pad = /^[` ]|[` ]$/.test(shown) ? " " : "";
  return fence + pad + shown + pad + fence;
}
