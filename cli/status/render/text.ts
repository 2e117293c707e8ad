/** The report for a terminal and as Markdown. Both cut long lists of weaknesses, and never one of schedules. */
import { groupBy } from "../../../provider/common/group";
import { listed, ours, type Phrase, renderPhrase, say, verbatim } from "../../../provider/common/phrase";
import { count } from "../../../provider/common/text";
import type { Finding } from "../../gate/model";
import { nameOf, toText } from "../../gate/render/words";
import { type Colour, codeSpan, type Paint } from "../../render/style";
import { type Assignment, type OpenWeakness, type StatusReport, standingOf, urgencyOf } from "../report";
import {
  type Alike,
  adviceFor,
  describeAge,
  describeBreach,
  describeHealthy,
  describePeriod,
  detailsOf,
  goneLists,
  needsAttention,
  notesOf,
  type OwnerList,
  ownerLists,
  placesOf,
} from "./words";

interface Item {
  /** A word or two of ours, such as `stuck`. */
  tag: string;
  colour?: Colour;
  headline: Phrase;
  details: Phrase[];
}

/** A title with its items, or without a title some lines. */
interface Section {
  title?: Phrase;
  items?: Item[];
  lines?: Phrase[];
}

/** Of one owner's overdue ones, and again of the new ones. */
const MAX_WEAKNESSES = 5;
const MAX_OWNERS = 50;
const MAX_LINES = 20;

const LOOKS: Record<StatusReport["outcome"], { icon: string; colour: Colour }> = {
  passed: { icon: "✅", colour: "green" },
  failed: { icon: "🛑", colour: "red" },
  incomplete: { icon: "⚠️", colour: "yellow" },
  unsure: { icon: "⚠️", colour: "yellow" },
};

export function statusText(report: StatusReport, paint: Paint): string {
  const blocks = sectionsOf(report).map(({ title, items = [], lines = [] }) => {
    const width = Math.max(0, ...items.map(({ tag }) => tag.length));
    const item = ({ tag, colour, headline, details }: Item): string =>
      [
        `  ${colour ? paint(colour, tag.padEnd(width)) : tag.padEnd(width)}  ${toText(headline)}`,
        ...details.map(toText),
      ].join(`\n${" ".repeat(width + 4)}`);
    const rest = lines.map((line) => (title ? "  " : "") + toText(line));
    return [...(title ? [paint("bold", toText(title))] : []), ...items.map(item), ...rest].join("\n");
  });
  const verdict = paint(LOOKS[report.outcome].colour, `${report.verdict}.`);
  return [`${verdict}\n${toText(describePeriod(report))}`, ...blocks].join("\n\n");
}

export function statusMarkdown(report: StatusReport): string {
  const show = (phrase: Phrase): string => renderPhrase(phrase, codeSpan);
  const item = ({ tag, headline, details }: Item): string =>
    [`- **${tag}** ${show(headline)}`, ...details.map(show)].join("\n  - ");
  return [
    `### ${LOOKS[report.outcome].icon} ${report.verdict}`,
    show(describePeriod(report)),
    ...sectionsOf(report).flatMap(({ title, items = [], lines = [] }) => [
      title && `#### ${show(title)}`,
      items.map(item).join("\n"),
      ...lines.map(show),
    ]),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function sectionsOf(report: StatusReport): Section[] {
  const { failures, schedules, breaches, at } = report;
  const owners = ownerLists(report);
  const sections: Section[] = [
    {
      title: ours("Not read"),
      lines: firstLines(failures.map(({ baseUrl, message }) => say`${baseUrl}: ${verbatim(message)}`)),
    },
    {
      title: ours("Schedules that need attention"),
      items: schedules.filter(needsAttention).map((schedule) => {
        const [evidence, nextStep] = adviceFor(schedule);
        return {
          tag: schedule.health,
          colour: schedule.unhealthy ? "red" : "yellow",
          headline: say`${schedule.label}`,
          details: [evidence, say`Next: ${nextStep}`],
        };
      }),
    },
    { lines: [describeHealthy(schedules)].filter((line) => line.length > 0) },
    cut(ours("Broken rules"), breaches, MAX_LINES, (breach) => {
      const [headline, reason] = describeBreach(breach);
      return { tag: breach.rule, colour: "red", headline, details: [reason] };
    }),
    ...owners.slice(0, MAX_OWNERS).map((owner) => ownerSection(owner, at)),
    { lines: more(owners.length - MAX_OWNERS, "more owner") },
    ...goneLists(report).map(({ title, items }) =>
      cut(ours(title), items, MAX_WEAKNESSES, (group) => ({
        tag: group[0].severity,
        headline: headlineOf(group),
        details: [],
      })),
    ),
    { title: ours("Notes"), lines: firstLines(notesOf(report)) },
  ];
  return sections.filter(({ items = [], lines = [] }) => items.length + lines.length > 0);
}

function ownerSection({ title, totals, items }: OwnerList, at: number): Section {
  // A long backlog of overdue ones must not hide what is new.
  const kinds = groupBy(items, ([first]) => urgencyOf(first)).values();
  const urgent = [...kinds].flatMap((kind) => (isUrgent(kind[0]) ? kind.slice(0, MAX_WEAKNESSES) : []));
  const shown = [...new Set([...urgent, ...items.slice(0, MAX_WEAKNESSES)])];
  return {
    title: say`${title} (${ours(totals)})`,
    items: shown.map((group) => {
      const { severity, overdue, dueAt } = group[0];
      // Only a weakness with a deadline has been traced back.
      const age = dueAt === undefined ? [] : [describeAge(group, at)];
      return {
        tag: `${standingOf(group[0])} ${severity}`,
        colour: isUrgent(group) ? (overdue ? "red" : "yellow") : undefined,
        headline: headlineOf(group),
        details: [...age, ...detailsOf(group, isUrgent(group))],
      };
    }),
    lines: more(items.length - shown.length, "more"),
  };
}

function isUrgent([first]: Alike<OpenWeakness>): boolean {
  return ["overdue", "new", "worse"].includes(standingOf(first));
}

function headlineOf(group: Alike<Finding & Assignment>): Phrase {
  const name = nameOf(group[0]);
  const sites = placesOf(group);
  const labels = listed(sites, ({ label }) => label);
  if (sites.length > 1) return say`${name}, ${ours(count(group.length, "time"))} in ${labels}`;
  const places = sites.flatMap((site) => site.places);
  return say`${name}${places.length > 0 ? say` on ${listed(places)}` : []}, in ${labels}`;
}

function cut<T>(title: Phrase, all: readonly T[], most: number, toItem: (each: T) => Item): Section {
  return { title, items: all.slice(0, most).map(toItem), lines: more(all.length - most, "more") };
}

function firstLines(lines: Phrase[]): Phrase[] {
  return [...lines.slice(0, MAX_LINES), ...more(lines.length - MAX_LINES, "more")];
}

function more(amount: number, what: string): Phrase[] {
  const amounts = count(amount, what, what === "more" ? what : undefined);
  return amount > 0 ? [ours(`And ${amounts}: the HTML and the JSON have all.`)] : [];
}
