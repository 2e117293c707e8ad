const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 3);

function median(values: number[]) {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
}

export async function seconds(action: () => unknown) {
  const start = performance.now();
  await action();
  return (performance.now() - start) / 1000;
}

/** Runs each side in turn, round after round, and gives each side's median of every figure. */
export async function takeTurns(sides: string[], measure, rounds = ROUNDS) {
  const samples = Object.fromEntries(sides.map((side) => [side, []]));
  for (let round = 1; round <= rounds; round++)
    for (const side of sides) samples[side].push(await measure(side));
  const medians = (runs) =>
    Object.fromEntries(Object.keys(runs[0]).map((key) => [key, median(runs.map((run) => run[key]))]));
  return Object.fromEntries(sides.map((side) => [side, medians(samples[side])]));
}

/** One row of the result. It passes if `value` is at most `limit`. */
export interface Figure {
  name: string;
  value: number;
  limit: number;
  detail: string;
}

export function ratio(name: string, limit: number, ours: number, other: number, unit: string): Figure {
  const show = (amount: number) =>
    `${unit === "s" ? amount.toFixed(amount < 1 ? 3 : 2) : Math.round(amount)} ${unit}`;
  return { name, limit, value: ours / other, detail: `${show(ours)} against ${show(other)}` };
}
