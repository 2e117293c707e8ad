import { listed, ours, type Phrase, renderPhrase, say } from "../../provider/common/phrase";
import { count, printable } from "../../provider/common/text";
import type { Format } from "../io";
import { SEVERITIES, type Severity, type Summary, type Vulnerability } from "../results/summary";
import { type Colour, codeSpan, type Paint, toJson } from "./style";

const MAX_LISTED = 10;

const LOOKS: Record<Summary["outcome"], { icon: string; colour: Colour }> = {
  passed: { icon: "✅", colour: "green" },
  failed: { icon: "🛑", colour: "red" },
  inconclusive: { icon: "⚠️", colour: "yellow" },
  reported: { icon: "ℹ️", colour: "cyan" },
};

export function renderSummary(summary: Summary, format: Format, paint: Paint): string {
  if (format === "json") return toJson(summary);
  const { outcome, verdict, pentest, counts, ignored, findings } = summary;
  const severities: Severity[] = SEVERITIES.filter(
    (name) => counts[name] > 0 || (name !== "unknown" && name !== "info"),
  );
  const hosts = pentest.hostsCount === undefined ? "" : ` reached ${count(pentest.hostsCount, "host")} and`;
  const about = say`The pentest ${pentest.name ?? ""} (${pentest.opId})${ours(hosts)} is done.`;
  const worst = findings.slice(0, MAX_LISTED);
  const footnote = [
    findings.length > worst.length &&
      `${count(findings.length - worst.length, "more finding")} not shown; --format json has all.`,
    ignored > 0 && `${count(ignored, "weakness", "weaknesses")} left out by --ignore.`,
  ];
  const row = (cells: unknown[]): string => `| ${cells.join(" | ")} |`;
  const blocks =
    format === "markdown"
      ? [
          `### ${LOOKS[outcome].icon} ${verdict}`,
          renderPhrase(about, codeSpan),
          [severities, severities.map(() => "--:"), severities.map((name) => counts[name])]
            .map(row)
            .join("\n"),
          worst.map((item) => `- **${item.severity}** ${renderPhrase(describe(item), codeSpan)}`).join("\n"),
        ]
      : [
          paint(LOOKS[outcome].colour, `${verdict}.`),
          `${renderPhrase(about, printable)}\nWeaknesses: ${severities.map((name) => `${counts[name]} ${name}`).join(", ")}.`,
          worst
            .map((item) => `  ${item.severity.padEnd(8)}  ${renderPhrase(describe(item), printable)}`)
            .join("\n"),
        ];
  return [...blocks, footnote.filter(Boolean).join(" ")].filter(Boolean).join("\n\n");
}

function describe({ name, vulnId, hosts }: Vulnerability): Phrase {
  return say`${name}${vulnId ? say` (${vulnId})` : []}${hosts.length > 0 ? say` on ${listed(hosts)}` : []}`;
}
