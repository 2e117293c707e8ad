// Plays random histories of a network, and holds `status` to a model that knows which machine is which.
import assert from "node:assert/strict";
import fc from "fast-check";
import { getStatus } from "../../programme";
import { randomRuns } from "../support/random";
import { DAY, Programme, weakness } from "./programme";

const MACHINES = 6;
const VULNERABILITIES = ["A", "B"];
/** Two overlap, and one holds both. Each has room for every machine. */
const SCOPES = [
  { text: "10.0.0.0/28", first: 0, last: 15 },
  { text: "10.0.0.8/29", first: 8, last: 15 },
  { text: "10.0.0.0/29", first: 0, last: 7 },
];
const ip = (host: number) => `10.0.0.${host}`;

const machine = fc.nat(MACHINES - 1);
const scope = fc.nat(SCOPES.length - 1);
const move = fc.oneof(
  { weight: 8, arbitrary: fc.record({ kind: fc.constant("day") }) },
  {
    weight: 3,
    arbitrary: fc.record({
      kind: fc.constant("patchOrBreak"),
      machine,
      vulnId: fc.constantFrom(...VULNERABILITIES),
    }),
  },
  { weight: 3, arbitrary: fc.record({ kind: fc.constant("switchOnOrOff"), machine }) },
  { weight: 2, arbitrary: fc.record({ kind: fc.constant("moveTo"), machine, host: fc.nat(15) }) },
  fc.record({ kind: fc.constant("firewall"), reaches: fc.nat(MACHINES) }),
  fc.record({
    kind: fc.constant("oneOff"),
    scope,
    type: fc.constantFrom("full", "full", "enumeration", "targeted", "stopped"),
  }),
  fc.record({
    kind: fc.constantFrom("rename", "delete", "empty", "rewrite", "disable", "breakOrMend"),
    slot: scope,
  }),
);

interface Machine {
  name?: string;
  host: number;
  isOn: boolean;
  flaws: Set<string>;
}

/** What one pentest did, in the model's own terms. */
interface Visit {
  op: { id: string; completedAt?: number };
  series?: string;
  type: string;
  scope: (typeof SCOPES)[number];
  reached: Machine[];
}

class History {
  readonly world = new Programme();
  readonly machines: Machine[];
  readonly visits: Visit[] = [];
  readonly slots;
  /** How many machines the firewall lets the next pentest reach. */
  reaches = MACHINES;
  #names = 0;

  constructor(hasNames: boolean) {
    this.machines = Array.from({ length: MACHINES }, (_, at) => ({
      name: hasNames ? `machine-${at}` : undefined,
      host: at * 2 + 3,
      isOn: true,
      flaws: new Set(VULNERABILITIES.slice(0, at % 3)),
    }));
    this.slots = SCOPES.map((_, slot) => this.addSchedule(slot));
  }

  /** Each runs every day, at an hour of its own. */
  addSchedule(slot: number) {
    const name = `site-${this.#names++}`;
    const form = { op_param_max_scope: SCOPES[slot].text };
    return this.world.site(name, (op) => this.visit(op, slot, "full", name), form, `0 ${1 + slot * 4} * * *`);
  }

  visit(op, slot: number, type: string, series?: string) {
    const scope = SCOPES[slot];
    const reached = this.machines
      .filter(({ isOn, host }) => isOn && host >= scope.first && host <= scope.last)
      .slice(0, this.reaches)
      .map((each) => structuredClone(each));
    this.reaches = MACHINES;
    op.hosts = reached.map(({ host }) => ip(host));
    op.hostNames = Object.fromEntries(reached.flatMap(({ host, name }) => (name ? [[ip(host), name]] : [])));
    op.findings = reached.flatMap(({ host, flaws }) =>
      [...flaws].map((vulnId) => weakness(vulnId, ip(host))),
    );
    this.visits.push({ op, series, type, scope, reached });
  }

  play(step) {
    const { world, machines, slots } = this;
    const [it, schedule] = [machines[step.machine], slots[step.slot]];
    const run = schedule?.actions.get("run-pentest");
    if (step.kind === "day") world.now += DAY;
    if (step.kind === "patchOrBreak" && !it.flaws.delete(step.vulnId)) it.flaws.add(step.vulnId);
    if (step.kind === "switchOnOrOff") it.isOn = !it.isOn;
    if (step.kind === "moveTo") {
      const there = machines.find(({ host }) => host === step.host) ?? it;
      [there.host, it.host] = [it.host, step.host];
    }
    if (step.kind === "firewall") this.reaches = step.reaches;
    if (step.kind === "oneOff") {
      world.now += 1000;
      const form = { enumeration: { op_type: "NetworkEnumeration" }, targeted: { targeted_test_id: "t" } }[
        step.type
      ];
      const op = world.oneOff({}, { op_param_max_scope: SCOPES[step.scope].text, ...form });
      this.visit(op, step.scope, step.type);
      if (step.type === "stopped") op.state = "ended";
    }
    if (step.kind === "rename" || step.kind === "delete") world.portal.deleteSchedule(schedule.name);
    if (step.kind === "rename") slots[step.slot] = this.addSchedule(step.slot);
    if (step.kind === "empty") schedule.actions.clear();
    if (step.kind === "disable") schedule.enabled = !schedule.enabled;
    if (step.kind === "breakOrMend" && run)
      run.params.op_template_name = run.params.op_template_name ? undefined : "deleted";
    if (schedule) schedule.updatedAt = world.now;
    world.portal.catchUp();
  }

  /** The design's rules, one pentest at a time. */
  expected() {
    const hostsOfGoodRuns = new Map<string, number[]>();
    const good = new Set<string>();
    let open: {
      vulnId: string;
      name?: string;
      host: number;
      firstSeenAt: number;
      lastSeenAt: number;
      retested: boolean;
    }[] = [];
    for (const { op, series, type, scope, reached } of this.visits.filter(({ type }) => type !== "stopped")) {
      const earlier = (hostsOfGoodRuns.get(series) ?? []).toSorted((a, b) => a - b);
      const usual =
        (earlier[Math.floor((earlier.length - 1) / 2)] + earlier[Math.floor(earlier.length / 2)]) / 2;
      const isGood = type === "full" && reached.length > 1 && !(reached.length < usual / 2);
      if (isGood) good.add(op.id);
      if (isGood && series) hostsOfGoodRuns.set(series, [...earlier, reached.length]);

      const sightings = reached.flatMap((each) =>
        [...each.flaws].map((vulnId) => ({ vulnId, machine: each })),
      );
      const firstSeen = new Map(sightings.map((sighting) => [sighting, op.completedAt]));
      open = open.flatMap((entry) => {
        const isInScope = entry.host >= scope.first && entry.host <= scope.last;
        const machine = reached.find(({ name, host }) =>
          entry.name ? isInScope && name === entry.name : host === entry.host,
        );
        const sighting = sightings.find((each) => each.machine === machine && each.vulnId === entry.vulnId);
        if (sighting) firstSeen.set(sighting, Math.min(firstSeen.get(sighting), entry.firstSeenAt));
        if (sighting || (isGood && machine)) return [];
        return isGood && isInScope ? { ...entry, retested: false } : entry;
      });
      for (const [{ vulnId, machine }, firstSeenAt] of firstSeen)
        open.push({
          vulnId,
          name: machine.name,
          host: machine.host,
          firstSeenAt,
          lastSeenAt: op.completedAt,
          retested: true,
        });
    }
    return { open, good };
  }
}

describe("status, over random histories (random)", () => {
  const report = ({ world }: History) => getStatus({ runtime: world.runtime(), fixWithin: { high: 2 } });
  const play = (hasNames: boolean, steps: object[]) => {
    const history = new History(hasNames);
    history.world.goTo("2026-01-01T18:00");
    for (const step of steps) history.play(step);
    return history;
  };
  const histories = [fc.boolean(), fc.array(move, { minLength: 5, maxLength: 30, size: "max" })] as const;
  const sorted = (rows: unknown[][]) => rows.map((row) => row.join(" ")).sort();

  it("has the model's open weaknesses, and closes nothing unless a good pentest reached its host", async () => {
    const property = fc.asyncProperty(...histories, async (hasNames, steps) => {
      const history = play(hasNames, steps);
      const { weaknesses, gone } = await report(history);
      const { open, good } = history.expected();
      assert.deepEqual(
        sorted(
          weaknesses.map((each) => [
            each.vulnId,
            each.ip,
            Date.parse(each.firstSeenAt),
            Date.parse(each.lastSeenAt),
            each.retested,
          ]),
        ),
        sorted(
          open.map((each) => [each.vulnId, ip(each.host), each.firstSeenAt, each.lastSeenAt, each.retested]),
        ),
      );
      for (const closed of gone) {
        const lastSighting = history.visits.find(
          ({ op }) => op.completedAt === Date.parse(closed.lastSeenAt),
        );
        const { name, host } = lastSighting.reached.find((each) => ip(each.host) === closed.ip);
        const closer = history.visits.find(({ op }) => op.id === closed.opId);
        assert.ok(good.has(closed.opId) && closer.op.completedAt > lastSighting.op.completedAt);
        assert.ok(closer.reached.some((each) => (hasNames ? each.name === name : each.host === host)));
      }
    });
    await fc.assert(property, randomRuns(40, 1500));
  });

  it("is not improved by a write to a schedule", async () => {
    const write = fc.record({
      kind: fc.constantFrom("rewrite", "rename", "delete", "empty", "disable"),
      slot: scope,
    });
    const property = fc.asyncProperty(...histories, write, async (hasNames, steps, step) => {
      const history = play(hasNames, steps);
      const before = await report(history);
      history.play(step);
      const after = await report(history);
      const withoutSchedules = (list) => list.map(({ schedule: _, ...rest }) => rest);
      assert.deepEqual(withoutSchedules(after.weaknesses), withoutSchedules(before.weaknesses));
      assert.deepEqual(withoutSchedules(after.gone), withoutSchedules(before.gone));
      if (step.kind !== "rewrite") return;
      // One miss before a write may be of another line. Every other fault stays.
      const isOneMiss = ({ health, reason }) => health === "missed" && !reason.includes("nor for");
      for (const { name } of before.schedules.filter((each) => each.unhealthy && !isOneMiss(each)))
        assert.ok(after.schedules.find((each) => each.name === name).unhealthy, name);
    });
    await fc.assert(property, randomRuns(20, 750));
  });
});
