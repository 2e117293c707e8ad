import assert from "node:assert/strict";
import { parse } from "csv-parse/sync";
import { Programme } from "../reports/programme";
import { uuid } from "../support/simulator/declarations";

describe("an incident among many sites", () => {
  const sites = (amount: number) => {
    const world = new Programme();
    world.env.PENTEST_API_KEY = world.sandbox.apiKey;
    const schedules = Array.from({ length: amount }, (_, at) =>
      world.site(`site ${at}`, undefined, { op_param_max_scope: `10.${at}.0.0/24` }),
    );
    for (const schedule of schedules) schedule.setAction("pause-pentest", "0 5 * * *");
    return { world, schedules };
  };
  const STOP = ["stop", "--reaching", "10.7.0.0/24", "--schedules", "--yes"];

  it("stops one site alone while all forty are suspended", async () => {
    const { world, schedules } = sites(40);
    world.goTo("2026-02-09T02:00");
    for (const schedule of schedules) schedule.actions.delete("run-pentest");
    assert.equal((await world.command(STOP)).code, 0);
    assert.deepEqual(
      world.sandbox.mutations.map(({ operation, variables }) => [operation, ...Object.values(variables)]),
      [
        ["disable_schedule", "site 7"],
        ["cancel_op", schedules[7].ops.at(-1).id],
      ],
    );
  });

  it("still disables a suspended schedule that has never run, as nothing rules it out", async () => {
    const { world, schedules } = sites(2);
    schedules[0].actions.delete("run-pentest");
    await world.command(STOP);
    assert.deepEqual(
      schedules.map(({ enabled }) => enabled),
      [false, true],
    );
  });

  it("disables a schedule that an up creates while it is at work", async () => {
    const world = new Programme({
      onRequest: ({ operation }) =>
        operation === "disable_schedule" && world.portal.schedules.length === 1 && world.site("late"),
    });
    world.env.PENTEST_API_KEY = world.sandbox.apiKey;
    world.site("first");
    assert.equal((await world.command(["stop", "--all", "--schedules", "--yes"])).code, 0);
    assert.deepEqual(
      world.portal.schedules.map(({ enabled }) => enabled),
      [false, false],
    );
  });

  for (const command of ["stop", "pause"])
    it(`${command} takes several ids, in any region, and one that is wrong holds up no other`, async () => {
      const { world } = sites(3);
      const other = world.goTo("2026-01-05T02:00").addRegion();
      Object.assign(world.env, {
        US: other.apiKey,
        PENTEST_CONNECTIONS: `${world.sandbox.baseUrl}=PENTEST_API_KEY,${other.baseUrl}=US`,
      });
      other.portal.addPracticeOps(1);
      const ops = [...world.portal.ops, ...other.portal.ops];
      const { code, stderr } = await world.command([command, uuid(9), ...ops.slice(1).map(({ id }) => id)]);
      assert.deepEqual([code, ops.map(({ state }) => state === "running")], [1, [true, false, false, false]]);
      assert.match(stderr, new RegExp(`error: The pentest ${uuid(9)} was not found`));
    });

  it("marks list's CSV as incomplete if an account is not read", async () => {
    const { world } = sites(1);
    const other = world.goTo("2026-01-06").addRegion();
    world.env.PENTEST_CONNECTIONS = `${world.sandbox.baseUrl}=PENTEST_API_KEY,${other.baseUrl}=UNSET`;
    const rows = parse<Record<string, string>>((await world.command(["list", "--format", "csv"])).stdout, {
      columns: true,
    });
    assert.deepEqual(
      rows.map(({ state }) => state),
      ["incomplete", "done"],
    );
  });
});
