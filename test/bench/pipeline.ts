// What a team waits for every day, on the starter with few sites and with ten times as many.
import { closeStacks, Stack } from "../support/engine/stack";
import { type Figure, ratio, seconds, takeTurns } from "./measure";

const [FEW, MANY] = ["40", "400"];
const SITES_PER_RUNNER = 5;

const STEPS = {
  review: "review --stack of one changed site",
  apply: "apply of one changed site",
  reconcile: "An idle reconcile",
};

/** @param edition gives the first site another network */
function sitesCsv(sites: number, edition: number) {
  const rows = Array.from({ length: sites }, (_, at) => {
    const prefix = at === 0 ? `10.1.255.${edition}` : `10.1.${at >> 1}.${(at & 1) * 128}/25`;
    return `site-${at},${prefix},runner-${Math.floor(at / SITES_PER_RUNNER)},Europe/Berlin,Team\n`;
  });
  return `site,prefix,runner,time zone,owner\n${rows.join("")}`;
}

async function appliedStarter(sites: number) {
  const stack = await Stack.example("starter", {}, "prod");
  for (let at = 0; at < sites / SITES_PER_RUNNER; at++) stack.sandbox.portal.addRunner(`runner-${at}`);
  stack.write("sites.csv", sitesCsv(sites, 0));
  stack.write("do-not-scan.txt", "10.2.0.1\n");
  await stack.apply();
  return stack;
}

async function measureDay(stack: Stack, sites: number, edition: number) {
  const figures = {};
  const measure = async (step: keyof typeof STEPS, args: string[], expected: RegExp) => {
    const [requests, mutations] = [stack.sandbox.requests.length, stack.sandbox.mutations.length];
    figures[`${step} time`] = await seconds(async () => {
      const { code, output } = await stack.command([step, "--stack", "prod", ...args]);
      if (code !== 0 || !expected.test(output)) throw new Error(`${step} went wrong:\n${output}`);
    });
    figures[`${step} requests`] = stack.sandbox.requests.length - requests;
    figures[`${step} writes`] = stack.sandbox.mutations.length - mutations;
  };
  stack.write("sites.csv", sitesCsv(sites, edition));
  await measure("review", ["--save-plan", "plan.json"], /changes 1 template and 1 schedule/);
  await measure("apply", ["--plan", "plan.json"], /^Applied 2 changes/m);
  await measure("reconcile", [], new RegExp(`Reconciled ${sites} schedules`));
  return figures;
}

export async function pipelineFigures(): Promise<Figure[]> {
  try {
    const stacks = { [FEW]: await appliedStarter(Number(FEW)), [MANY]: await appliedStarter(Number(MANY)) };
    let edition = 0;
    const sides = await takeTurns([FEW, MANY], (side) => measureDay(stacks[side], Number(side), ++edition));
    const [few, many] = [sides[FEW], sides[MANY]];
    const growth = Object.entries(STEPS).flatMap(([step, title]) => {
      const name = `${title}, among ${MANY} sites against ${FEW}`;
      return [
        ratio(`${name}, time`, 12, many[`${step} time`], few[`${step} time`], "s"),
        ratio(`${name}, requests`, 12, many[`${step} requests`], few[`${step} requests`], "requests"),
      ];
    });
    const writes = many["reconcile writes"] + few["reconcile writes"];
    return [
      ...growth,
      { name: `${STEPS.reconcile}, writes to the service`, value: writes, limit: 0, detail: "" },
    ];
  } finally {
    await closeStacks();
  }
}
