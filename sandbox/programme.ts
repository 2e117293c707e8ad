/**
 * A quarter of an invented programme: ten sites with a weekly schedule each, some of which have gone wrong.
 * It is laid out back from today, so it tells the same story on any day. docs/samples has its inventory and rules.
 */
import { type Sandbox, startSandbox } from "./index";
import type { SandboxFinding, SandboxOptions } from "./options";
import type { SandboxOp } from "./portal/op";
import type { Portal } from "./portal/portal";

const HOUR = 3_600_000;
const DAY = 24 * HOUR;
const WEEKS = 13;
const RUN_MS = 3 * HOUR;

const VULNERABILITIES = {
  relay: ["CRITICAL", 9.8, 445, "domain admin through NTLM relay", "Require SMB signing on every server."],
  console: [
    "CRITICAL",
    9.4,
    8080,
    "build server without a password",
    "Turn on sign-in, and rotate its secrets.",
  ],
  password: ["HIGH", 8.1, 445, "reused admin password", "Give each host a password of its own."],
  database: ["HIGH", 7.5, 5432, "database with a default password", "Change the password."],
  snmp: ["MEDIUM", 5.3, 161, "guessable SNMP community", "Move to SNMP version 3."],
  certificate: ["LOW", 2, 443, "expired certificate", "Renew the certificate."],
} as const;

/** A vulnerability, its hosts, and the first and last run that have it, in weeks before the newest. */
type Sightings = [keyof typeof VULNERABILITIES, hosts: number[], first: number, last: number];

interface Site {
  name: string;
  hosts: number;
  /** How many days ago its newest run was due. */
  daysAgo: number;
  weaknesses: Sightings[];
  /** Changes a run, which is some weeks before the newest. */
  mishap?(op: SandboxOp, weeksAgo: number): void;
}

/** The first has 10.1.0.0/22, the second 10.2.0.0/22, and so on. */
const SITES: Site[] = [
  {
    name: "berlin",
    hosts: 212,
    daysAgo: 1,
    weaknesses: [
      ["relay", [10], 3, 0],
      ["password", [21, 22, 23, 24, 25], WEEKS, 6],
      ["certificate", [40, 41], WEEKS, 0],
    ],
    // The server with the critical weakness was switched off for the last run.
    mishap(op, weeksAgo) {
      if (weeksAgo === 0) switchOff(op, "10.1.0.10");
    },
  },
  {
    name: "chicago",
    hosts: 96,
    daysAgo: 1,
    weaknesses: [
      ["console", [30], 0, 0],
      ["database", [12], 5, 1],
      ["snmp", [1, 2, 3], WEEKS, 4],
    ],
  },
  {
    name: "dublin",
    hosts: 54,
    daysAgo: 3,
    weaknesses: [["snmp", [1, 2, 3, 4], WEEKS, 9]],
    // A laptop gets another address each week, and takes its weakness along.
    mishap(op, weeksAgo) {
      const ip = `10.3.1.${100 + weeksAgo}`;
      op.hosts?.push(ip);
      op.hostsCount++;
      op.hostNames[ip] = "laptop-17.dublin.example";
      if (weeksAgo <= 3) op.findings = [...op.findings, findingOf(op, "password", ip)];
    },
  },
  {
    name: "lisbon",
    hosts: 71,
    daysAgo: 3,
    weaknesses: [["snmp", [1], WEEKS, 0]],
    mishap(op, weeksAgo) {
      op.fails = weeksAgo < 3;
    },
  },
  {
    name: "madrid",
    hosts: 88,
    daysAgo: 4,
    weaknesses: [
      ["password", [5, 6, 7], 10, 3],
      ["console", [20], 2, 0],
    ],
  },
  { name: "nairobi", hosts: 37, daysAgo: 4, weaknesses: [["certificate", [8], WEEKS, 0]] },
  {
    name: "osaka",
    hosts: 120,
    daysAgo: 2,
    weaknesses: [["relay", [10, 11], WEEKS, 8]],
    mishap(op, weeksAgo) {
      if (weeksAgo === 2) op.leaveWaiting();
    },
  },
  { name: "oslo", hosts: 45, daysAgo: 5, weaknesses: [] },
  { name: "sydney", hosts: 63, daysAgo: 5, weaknesses: [["certificate", [9], WEEKS, 0]] },
  {
    name: "toronto",
    hosts: 140,
    daysAgo: 6,
    weaknesses: [["database", [12], 2, 1]],
    mishap(op, weeksAgo) {
      if (weeksAgo === 0) Object.assign(op, { hostsCount: 1, hosts: [op.agentAddress] });
    },
  },
];

/** Starts a sandbox that has the programme's history. From then on, it is as `startSandbox` gives it. */
export async function startProgramme(options: SandboxOptions = {}): Promise<Sandbox> {
  const now = options.now ?? Date.now;
  const today = Math.floor(now() / DAY) * DAY;
  let past: number | undefined = today - WEEKS * 7 * DAY;
  const sandbox = await startSandbox({
    ...options,
    now: () => past ?? now(),
    get runMs() {
      return past === undefined ? options.runMs : RUN_MS;
    },
  });
  const { portal } = sandbox;
  const goTo = (daysAgo: number): void => {
    past = today - daysAgo * DAY;
    portal.catchUp();
  };
  for (const [at, site] of SITES.entries()) addSite(portal, site, `10.${at + 1}.0`, today);

  goTo(23.5);
  const byHand = portal.addOp({ op_name: "Quick look at the plant", op_param_max_scope: "10.1.9.0/24" });
  byHand.findings = [];
  byHand.startAgent();
  goTo(17);
  for (const runner of portal.runners) if (runner.name === "osaka-runner") runner.lastHeartbeatAt = past;
  for (const schedule of portal.schedules) if (schedule.name === "sydney") schedule.enabled = false;
  goTo(7);
  for (const { name, uuid } of portal.templates) if (name === "nairobi") portal.deleteTemplate(uuid);
  // A retest shows that Madrid's build server has been fixed since its last run.
  goTo(2 - 1 / 12);
  const retest = portal.addOp({ op_name: "Retest of the build server", op_param_max_scope: "10.5.0.20" });
  Object.assign(retest, {
    findings: [],
    hostsCount: 1,
    hostNames: { "10.5.0.20": "host-20.madrid.example" },
  }).startAgent();
  goTo(0);
  past = undefined;
  return sandbox;
}

function addSite(portal: Portal, site: Site, prefix: string, today: number): void {
  const { name, hosts, daysAgo, weaknesses, mishap } = site;
  const newest = today - daysAgo * DAY + HOUR;
  const form = {
    op_name: `${name} weekly`,
    op_param_max_scope: `${prefix}.0/22`,
    runner_uuid: portal.addRunner(`${name}-runner`).uuid,
  };
  portal.addTemplate(name, form);
  const schedule = portal.addSchedule(name);
  const params = { op_template_name: name, schedule_op_form: form };
  schedule.setAction("run-pentest", `0 1 * * ${new Date(newest).getUTCDay()}`, params);
  schedule.onLaunch = (op) => {
    const weeksAgo = Math.max(Math.round((newest - op.scheduledAt) / (7 * DAY)), 0);
    op.hostsCount = hosts + (weeksAgo % 3);
    op.hosts = Array.from({ length: op.hostsCount }, (_, at) => `${prefix}.${at + 1}`);
    op.hostNames = Object.fromEntries(op.hosts.map((ip, at) => [ip, `host-${at + 1}.${name}.example`]));
    op.agentAddress = `${prefix}.250`;
    op.findings = weaknesses
      .filter(([, , first, last]) => weeksAgo <= first && weeksAgo >= last)
      .flatMap(([kind, numbers]) => numbers.map((number) => findingOf(op, kind, `${prefix}.${number}`)));
    mishap?.(op, weeksAgo);
  };
}

function switchOff(op: SandboxOp, address: string): void {
  op.hosts = op.hosts?.filter((ip) => ip !== address);
  op.hostsCount--;
  op.findings = op.findings.filter(({ ip }) => ip !== address);
}

function findingOf({ hostNames }: SandboxOp, kind: keyof typeof VULNERABILITIES, ip: string): SandboxFinding {
  const [severity, score, port, name, fix] = VULNERABILITIES[kind];
  const vulnId = `SANDBOX-${101 + Object.keys(VULNERABILITIES).indexOf(kind)}`;
  return {
    vulnId,
    name: `Invented: ${name}`,
    severity,
    score,
    ip,
    port,
    fix,
    hasProof: score > 9,
    hostNames: [hostNames[ip] ?? ip],
  };
}
