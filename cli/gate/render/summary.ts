import { ours, type Phrase, renderPhrase, say } from "../../../provider/common/phrase";
import { count } from "../../../provider/common/text";
import { type Colour, codeSpan, type Paint } from "../../render/style";
import { SEVERITIES, type Severity } from "../model";
import type { Summary } from "../summary";
import { type Item, type Section, sectionsOf } from "./sections";
import { acceptanceNotes, toText } from "./words";

const MAX_NOTES = 20;

const LOOKS: Record<Summary["outcome"], { icon: string; colour: Colour }> = {
  passed: { icon: "✅", colour: "green" },
  failed: { icon: "🛑", colour: "red" },
  inconclusive: { icon: "⚠️", colour: "yellow" },
  reported: { icon: "ℹ️", colour: "cyan" },
};

export function summaryText(summary: Summary, paint: Paint): string {
  const totals = shownSeverities(summary).map((name) => `${summary.counts[name]} ${name}`);
  const item = ({ severity, headline, details, link }: Item): string =>
    [`  ${severity.padEnd(8)}  ${toText(headline)}`, ...details.map(toText), ...(link ? [link] : [])].join(
      `\n${" ".repeat(12)}`,
    );
  return join("\n\n", [
    paint(LOOKS[summary.outcome].colour, `${summary.verdict}.`),
    join("\n", [...about(summary).map(toText), `Weaknesses: ${totals.join(", ")}.`]),
    ...sectionsOf(summary).map((section) =>
      join("\n", [
        section.title && paint("bold", section.title),
        ...section.items.map(item),
        rest(section, "  "),
      ]),
    ),
    join("\n", notes(summary).map(toText)),
  ]);
}

export function summaryMarkdown(summary: Summary): string {
  const show = (phrase: Phrase): string => renderPhrase(phrase, codeSpan);
  const severities = shownSeverities(summary);
  const table = [severities, severities.map(() => "--:"), severities.map((name) => summary.counts[name])];
  const item = ({ severity, headline, details, link }: Item): string =>
    [
      `- **${severity}** ${show(headline)}`,
      ...details.map(show),
      ...(link ? [`In the portal: ${codeSpan(link, link.length)}`] : []),
    ].join("\n  - ");
  return join("\n\n", [
    `### ${LOOKS[summary.outcome].icon} ${summary.verdict}`,
    about(summary).map(show).join(" "),
    table.map((cells) => `| ${cells.join(" | ")} |`).join("\n"),
    ...sectionsOf(summary).flatMap((section) => [
      section.title && `#### ${section.title}`,
      section.items.map(item).join("\n"),
      rest(section, ""),
    ]),
    ...notes(summary).map(show),
  ]);
}

function shownSeverities({ counts }: Summary): Severity[] {
  return SEVERITIES.filter((name) => counts[name] > 0 || (name !== "unknown" && name !== "info"));
}

function about({ pentest, baseline }: Summary): Phrase[] {
  const hosts = pentest.hostsCount === undefined ? "" : ` reached ${count(pentest.hostsCount, "host")} and`;
  return [
    say`The pentest ${pentest.name ?? ""} (${pentest.opId})${ours(hosts)} is done.`,
    ...(baseline ? [say`Its baseline is ${baseline.name ?? ""} (${baseline.opId}).`] : []),
  ];
}

function rest({ more }: Section, indent: string): string | undefined {
  return more > 0 ? `${indent}${count(more, "more finding")} not shown; --format json has all.` : undefined;
}

function notes({ acceptances, ignored }: Summary): Phrase[] {
  const all = acceptanceNotes(acceptances);
  const more = all.length - MAX_NOTES;
  return [
    ...all.slice(0, MAX_NOTES),
    ...(more > 0 ? [ours(`${count(more, "more acceptance")} to look at; --format json has all.`)] : []),
    ...(ignored > 0 ? [ours(`${count(ignored, "weakness", "weaknesses")} left out by --ignore.`)] : []),
  ];
}

function join(separator: string, parts: (string | undefined)[]): string {
  return parts.filter(Boolean).join(separator);
}
