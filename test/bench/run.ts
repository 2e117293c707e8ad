// `npm run bench [part…]`. It exits with 1 if a figure is over its limit. docs/performance.md has the method.
import os from "node:os";
import { engineFigures } from "./engine";
import { coverageFigures, findingsFigures } from "./findings";
import { incidentFigures } from "./incident";
import { commandFigures, scaleFigures, scopeFigures } from "./ownWork";
import { pipelineFigures } from "./pipeline";
import { scheduleFigures } from "./schedules";
import { statusFigures } from "./status";

const PARTS = {
  engine: engineFigures,
  pipeline: pipelineFigures,
  scale: scaleFigures,
  scope: scopeFigures,
  command: commandFigures,
  incident: incidentFigures,
  findings: findingsFigures,
  coverage: coverageFigures,
  schedules: scheduleFigures,
  status: statusFigures,
};

async function main(chosen: string[]) {
  if (chosen.some((name) => !(name in PARTS)))
    throw new Error(`The parts are: ${Object.keys(PARTS).join(", ")}.`);
  console.log(`Node ${process.version}, ${os.availableParallelism()} cores of ${os.cpus()[0].model}\n`);
  console.log("| Figure | Measured | Limit | From |\n|---|--:|--:|---|");
  for (const part of chosen.length > 0 ? chosen : Object.keys(PARTS)) {
    for (const { name, value, limit, detail } of await PARTS[part]()) {
      if (value > limit) process.exitCode = 1;
      console.log(
        `| ${name} | ${Number(value.toFixed(2))}${value > limit ? " (over)" : ""} | ${limit} | ${detail} |`,
      );
    }
  }
}

main(process.argv.slice(2)).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
