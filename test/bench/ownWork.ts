// Our own code, without the engine. Each measurement has a process of its own, for a true peak of memory.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { cleanEnv, scratchFolder } from "../support/engine/project";
import { largePreview } from "../support/samples/largePreview";
import { COMMAND } from "../support/tools";
import { type Figure, ratio, seconds, takeTurns } from "./measure";

/** Extra certificates slow every start of Node alike, which would flatter the ratios. */
const env = { ...cleanEnv(), NODE_EXTRA_CA_CERTS: undefined };

const work = (name: string, size: string, input?: string) =>
  JSON.parse(
    execFileSync(process.execPath, [path.join(__dirname, "workloads.js"), name, size], {
      env,
      input,
      encoding: "utf8",
    }),
  );

/** An IPAM export that has a title and quoted cells, in no order. */
function ipamExport(size: number) {
  const rows = Array.from({ length: size }, (_, at) => {
    const n = (at * 7919) % size;
    return `${at},${10 + (n >> 16)}.${(n >> 8) & 255}.${n & 255}.0/25,Active,Site ${n % 200},"Desks, floor ${n % 9}"`;
  });
  return `All prefixes\n\nID,Prefix,Status,Site,Description\n${rows.join("\n")}\n`;
}

export async function scaleFigures(): Promise<Figure[]> {
  const { 200: few, 2000: many } = await takeTurns(["200", "2000"], (size) => work("lifecycles", size));
  return [
    ratio("Lifecycles of 2,000 templates against 200, processor time", 12, many.cpu, few.cpu, "s"),
    ratio("Lifecycles of 2,000 templates against 200, peak memory", 12, many.memory, few.memory, "MB"),
  ];
}

export async function scopeFigures(): Promise<Figure[]> {
  const {
    10000: few,
    100000: many,
    1000000: over,
  } = await takeTurns(["10000", "100000", "1000000"], (size) => work("scope", size));
  const { csv } = await takeTurns(["csv"], (name) => work(name, "100000", ipamExport(100_000)));
  return [
    { name: "Scope of 100,000 entries, seconds", value: many.time, limit: 2, detail: "" },
    { name: "Scope of 100,000 entries, peak MB", value: many.memory, limit: 300, detail: "" },
    ratio("Scope of 100,000 entries against 10,000, time", 12, many.time, few.time, "s"),
    { name: "Scope of 1,000,000 entries, seconds to refuse", value: over.time, limit: 1, detail: "" },
    { name: "CSV of 100,000 rows, seconds", value: csv.time, limit: 2, detail: "" },
    {
      name: "CSV of 100,000 rows, peak MB",
      value: csv.memory,
      limit: 300,
      detail: `${Math.round(csv.before)} MB with the SDKs loaded`,
    },
  ];
}

export async function commandFigures(): Promise<Figure[]> {
  const folder = scratchFolder();
  const time = async (...args: string[]) => ({
    time: await seconds(() => execFileSync(process.execPath, args, { env })),
  });
  try {
    for (const size of [2000, 20_000])
      fs.writeFileSync(path.join(folder, String(size)), JSON.stringify(await largePreview(size), null, 4));
    const { 2000: few, 20000: many } = await takeTurns(["2000", "20000"], (size) =>
      time(COMMAND, "review", path.join(folder, size)),
    );
    const { help, bare } = await takeTurns(
      ["help", "bare"],
      (side) => (side === "help" ? time(COMMAND, "--help") : time("-e", "0")),
      21,
    );
    return [
      { name: "Review of 2,000 changed templates, seconds", value: few.time, limit: 2, detail: "" },
      ratio("Review of 20,000 against 2,000, time", 12, many.time, few.time, "s"),
      ratio("--help against node -e 0, time", 3, help.time, bare.time, "s"),
    ];
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}
