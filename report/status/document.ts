/** The status report in words. A page has every weakness; text and Markdown cut those lists, and never one of schedules. */
import { attentionOf, needsAttention } from "../../programme/status/attention";
import {
  type OpenWeakness,
  type OwnedWeakness,
  STANDINGS,
  type StatusOutcome,
  type StatusReport,
  standingOf,
  urgencyOf,
} from "../../programme/status/status";
import { dayOf, durationOf, minuteOf } from "../../programme/times";
import { describePlace, vulnerabilityOf } from "../../programme/weaknesses/finding";
import { digest } from "../../provider/common/digest";
import { groupBy } from "../../provider/common/group";
import { listed, ours, type Phrase, say, verbatim } from "../../provider/common/phrase";
import { count, foldName } from "../../provider/common/text";
import {
  firstOf,
  type ListItem,
  moreLine,
  type ReportDocument,
  type ReportSection,
  type Tone,
} from "../document";
import { acceptanceNotes, adviceOn, explainStatus, nameOf } from "../findings";
import { show } from "../formats/html";
import { html } from "../formats/markup";
import { calendar, TIMELINE_STYLE, trendChart } from "./timeline";

/** Weaknesses of one vulnerability that have all but their hosts in common. */
type Alike<T> = [T, ...T[]];

/** How much of each list text and Markdown show. Of an owner's weaknesses, that many overdue ones and that many new ones. */
const SHORT = { weaknesses: 5, owners: 50, lines: 20 };
const WHOLE = { weaknesses: Infinity, owners: Infinity, lines: Infinity };

const TONES: Record<StatusOutcome, Tone> = {
  passed: "good",
  failed: "bad",
  incomplete: "warn",
  unsure: "warn",
};
const STANDING_TONES = {
  overdue: "bad",
  new: "warn",
  worse: "warn",
  known: undefined,
  accepted: undefined,
} as const;

export function statusDocument(report: StatusReport, { isPage = false } = {}): ReportDocument {
  const { outcome, verdict, accounts, failures, since, at, schedules, breaches, weaknesses, gone } = report;
  const limits = isPage ? WHOLE : SHORT;
  const pictures: ReportSection[] = [
    {
      id: "runs",
      title: ours("Runs"),
      shortTitle: "Runs",
      blocks: schedules.length > 0 ? [{ figure: calendar(report) }] : [],
    },
    {
      id: "open",
      title: ours("Open weaknesses"),
      shortTitle: "Trend",
      blocks: weaknesses.length + gone.length > 0 ? [{ figure: trendChart(report) }] : [],
    },
  ];
  const brokenRules = breaches.slice(0, limits.lines).map(
    ({ rule, reason, record: { pentest } }): ListItem => ({
      tag: rule,
      tone: "bad",
      headline: say`${pentest.name ?? ""} (${pentest.opId})`,
      details: [verbatim(reason)],
    }),
  );
  return {
    ...{ title: "Pentest status", subtitle: dayOf(at), outcome, verdict, accounts, failures },
    tone: TONES[outcome],
    filter: describeFilter(report),
    about: [ours(`From ${dayOf(since)} to ${minuteOf(at)} UTC.`), ...report.unseenRules.map(verbatim)],
    style: TIMELINE_STYLE,
    sections: [
      ...scheduleSections(report, isPage),
      {
        id: "rules",
        title: ours("Broken rules"),
        shortTitle: "Rules",
        blocks: [{ items: brokenRules }, { lines: moreLine(breaches.length - limits.lines) }],
      },
      ...(isPage ? pictures : []),
      ...ownerSections(report, limits, isPage),
      ...goneSections(report, limits, isPage),
      {
        id: "notes",
        title: ours("Notes"),
        shortTitle: "Notes",
        blocks: [{ lines: firstOf(notesOf(report), limits.lines) }],
      },
    ],
  };
}

/** The same from week to week, and safe as a file's name or an anchor. Two owners may differ only in their accents. */
export function slugOf(owner: string | undefined): string {
  if (owner === undefined) return "no-owner";
  const words = foldName(owner)
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .match(/[a-z\d]+/g) ?? ["owner"];
  return `${words.join("-").slice(0, 40)}-${digest(foldName(owner), 6)}`;
}

export function describeFilter({ filter: { schedules, owners } }: StatusReport): Phrase | undefined {
  if (schedules === undefined && owners === undefined) return undefined;
  const whose = owners?.length === 0 ? ours(" that have no owner") : owners && say` of ${listed(owners)}`;
  return say`Filtered: only the weaknesses${whose ?? []}${schedules ? say` that were found by ${listed(schedules)}` : []}.`;
}

export function notesOf({ acceptances, notes, filter, failures }: StatusReport): Phrase[] {
  // One that matches nothing may be for something that is not in the report.
  const isPartial = filter.schedules !== undefined || failures.length > 0;
  return [
    ...acceptanceNotes(acceptances.filter(({ matches }) => matches > 0 || !isPartial)),
    ...notes.map(verbatim),
  ];
}

function scheduleSections({ schedules }: StatusReport, isPage: boolean): ReportSection[] {
  const items = attentionOf(schedules).map(({ health, unhealthy, schedules, reason, nextStep }): ListItem => {
    const names = listed(schedules, ({ label }) => label, Infinity);
    return {
      tag: health,
      tone: unhealthy ? "bad" : "warn",
      headline: schedules.length > 1 ? ours(count(schedules.length, "schedule")) : names,
      details: [reason, ...(schedules.length > 1 ? [say`They are ${names}.`] : []), say`Next: ${nextStep}`],
    };
  });
  const healthy = schedules.filter((schedule) => !needsAttention(schedule));
  const pending = healthy.filter(({ health }) => health === "pending").length;
  const head = `${count(healthy.length, "schedule is", "schedules are")} healthy${pending > 0 ? `, ${pending} not due yet` : ""}`;
  const lines = healthy.length > 0 ? [say`${ours(head)}: ${listed(healthy, ({ label }) => label)}.`] : [];
  if (isPage)
    return [
      {
        id: "schedules",
        title: ours("Schedules"),
        shortTitle: "Schedules",
        blocks: [{ items }, { lines, tone: "good" }],
      },
    ];
  return [{ title: ours("Schedules that need attention"), blocks: [{ items }] }, { blocks: [{ lines }] }];
}

/** A section for each owner, or one for all without an inventory. The owner of the most urgent weakness is first. */
function ownerSections(report: StatusReport, limits: typeof SHORT, isPage: boolean): ReportSection[] {
  const wanted = report.filter.owners;
  const assigned = report.weaknesses.flatMap((weakness) => {
    const owners = weakness.owners.filter((owner) => wanted?.includes(owner) ?? true);
    return (owners.length > 0 ? owners : [undefined]).map((owner) => ({ owner, weakness }));
  });
  const byOwner = [...groupBy(assigned, ({ owner }) => owner)];
  const sections = byOwner.slice(0, limits.owners).map(([owner, entries]): ReportSection => {
    const theirs = entries.map(({ weakness }) => weakness);
    const byStanding = groupBy(theirs, standingOf);
    const totals = STANDINGS.flatMap((standing) => {
      const amount = byStanding.get(standing)?.length;
      return amount ? count(amount, standing, standing) : [];
    });
    const groups = groupAlike(theirs, (each) => [
      ...[standingOf(each), each.acceptance, each.status === "worse" && each.baselineSeverity],
      ...[each.tracked.finding.fix, dayOf(each.tracked.firstSeenAt), each.mayBeOlder],
      each.tracked.retested || dayOf(each.tracked.lastSeenBy.record.endedAt),
    ]);
    // A long backlog of overdue ones must not hide what is new.
    const urgent = [...groupBy(groups.filter(isUrgent), ([first]) => urgencyOf(first)).values()];
    const shown = new Set([...urgent, groups].flatMap((kind) => kind.slice(0, limits.weaknesses)));
    const name =
      owner === undefined
        ? ours(report.hasInventory ? "No owner in the inventory" : "Weaknesses")
        : say`${owner}`;
    return {
      id: `owner-${slugOf(owner)}`,
      title: say`${name} (${ours(`${count(theirs.length, "open", "open")}: ${totals.join(", ")}`)})`,
      blocks: [
        { items: Array.from(shown, (group) => openItem(group, report, isPage)) },
        { lines: moreLine(groups.length - shown.size) },
      ],
    };
  });
  if (!isPage)
    return [
      ...sections,
      { blocks: [{ lines: moreLine(byOwner.length - limits.owners, "more owner", "more owners") }] },
    ];
  const index = sections.map(({ id = "", title = [] }) => html`<li><a href="#${id}">${show(title)}</a></li>`);
  const figure = sections.length > 1 ? html`<ul>${index}</ul>` : html``;
  return [
    {
      id: "owners",
      title: ours("To fix"),
      shortTitle: "To fix",
      blocks: sections.length > 0 ? [{ figure }] : [],
    },
    ...sections,
  ];
}

function isUrgent([first]: Alike<OpenWeakness>): boolean {
  return STANDING_TONES[standingOf(first)] !== undefined;
}

function openItem(group: Alike<OpenWeakness>, report: StatusReport, isPage: boolean): ListItem {
  const [first] = group;
  const { finding, retested, lastSeenBy } = first.tracked;
  const standing = standingOf(first);
  const needsAdvice = isPage ? standing !== "accepted" : isUrgent(group);
  return {
    tag: `${standing} ${finding.severity}`,
    tone: STANDING_TONES[standing],
    ...locate(group, report, isPage),
    details: [
      ...(isPage || first.dueAt !== undefined ? [describeAge(first, report.at)] : []),
      ...(retested
        ? []
        : [ours(`Not retested: its host was last reached on ${dayOf(lastSeenBy.record.endedAt)}.`)]),
      ...explainStatus(first, "before"),
      ...(needsAdvice ? adviceOn(group.map(({ tracked }) => tracked.finding)) : []),
    ],
  };
}

function describeAge({ tracked, mayBeOlder, dueAt, overdue }: OpenWeakness, at: number): Phrase {
  const seen = `First seen on ${dayOf(tracked.firstSeenAt)}${mayBeOlder ? " or before" : ""}`;
  if (dueAt === undefined) return ours(`${seen}.`);
  if (!overdue) return ours(`${seen}, and due on ${dayOf(dueAt)}.`);
  return ours(`${seen}, and overdue by ${mayBeOlder ? "at least " : ""}${durationOf(at - dueAt)}.`);
}

function goneSections(report: StatusReport, limits: typeof SHORT, isPage: boolean): ReportSection[] {
  return [true, false].map((isFixed) => {
    const gone = report.gone.filter(({ tracked }) => tracked.closed?.fixed === isFixed);
    const closedOn = ({ tracked }: OwnedWeakness): string => dayOf(tracked.closed?.at ?? 0);
    const groups = groupAlike(gone, (each) => [each.owners, closedOn(each)]);
    const items = groups.slice(0, limits.weaknesses).map((group): ListItem => {
      const [{ tracked, owners }] = group;
      const owner = owners.length > 0 ? say` Owner: ${listed(owners)}.` : [];
      const details = [say`The pentest of ${ours(closedOn(group[0]))} no longer found it.${owner}`];
      return {
        tag: tracked.finding.severity,
        ...locate(group, report, isPage),
        details: isPage ? details : [],
      };
    });
    const title = isFixed ? "Fixed in the period" : "No longer found, but not shown to be fixed";
    return {
      id: isFixed ? "fixed" : "gone",
      title: ours(`${title}: ${count(gone.length, "weakness", "weaknesses")}`),
      shortTitle: isFixed ? "Fixed" : "Gone",
      blocks: [{ items }, { lines: moreLine(groups.length - items.length) }],
    };
  });
}

/** Names the vulnerability and its places. Each place has its schedule, since two sites may use the same addresses. */
function locate(
  group: Alike<OwnedWeakness>,
  report: StatusReport,
  isPage: boolean,
): Pick<ListItem, "headline" | "places"> {
  const siteOf = ({ tracked: { lastSeenBy }, account }: OwnedWeakness): string => {
    const { schedule, pentest } = lastSeenBy.record;
    const name = schedule ?? pentest.name?.replace(/ *\[iac:.*\]\s*$/, "") ?? pentest.opId;
    return report.accounts.length > 1 ? `${name} at ${account.companyName ?? account.baseUrl}` : name;
  };
  const name = nameOf(group[0].tracked.finding);
  if (isPage) {
    const places = group.map((each) => {
      const { finding } = each.tracked;
      const place = describePlace(finding);
      return {
        text: place ? say`${place}, in ${siteOf(each)}` : say`In ${siteOf(each)}`,
        link: finding.link,
      };
    });
    return { headline: name, places };
  }
  const sites = [...new Set(group.map(siteOf))];
  if (sites.length > 1)
    return { headline: say`${name}, ${ours(count(group.length, "time"))} in ${listed(sites)}` };
  const places = [...new Set(group.map(({ tracked }) => describePlace(tracked.finding)))].filter(Boolean);
  return {
    headline: say`${name}${places.length > 0 ? say` on ${listed(places)}` : []}, in ${listed(sites)}`,
  };
}

/** @param shared all that an item says of its weaknesses together, so that it is true of each */
function groupAlike<T extends OwnedWeakness>(
  weaknesses: readonly T[],
  shared: (weakness: T) => unknown[],
): Alike<T>[] {
  const keyOf = (each: T): string =>
    JSON.stringify([vulnerabilityOf(each.tracked.finding), each.tracked.finding.severity, shared(each)]);
  return [...groupBy(weaknesses, keyOf).values()];
}
