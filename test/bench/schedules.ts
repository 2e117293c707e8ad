// How a first `up` grows with the number of schedules or launches.
import path from "node:path";
import { measure } from "./incident";
import { type Figure, ratio, takeTurns } from "./measure";

/** @param entries in each resource's scope */
async function growthFigures(
  type: "Schedule" | "Op",
  few: number,
  entries: number,
  freezes = 0,
): Promise<Figure[]> {
  const [small, large] = [String(few), String(few * 10)];
  const sides = await takeTurns([small, large], async (count) => {
    const { sandbox, stdout, figures } = await measure({}, ({ portal }) => {
      for (let at = 0; at < Number(count); at++) portal.addRunner(`runner ${at}`);
      return [path.join(__dirname, "firstUp.js"), type, count, String(entries), String(freezes)];
    });
    const made = type === "Op" ? sandbox.portal.ops : sandbox.portal.schedules;
    if (made.length !== Number(count)) throw new Error(`Not every ${type} was created once.`);
    const skips = ({ actions }) => !actions.get("resume-pentest").cron.includes(" * * ");
    if (freezes > 0 && !sandbox.portal.schedules.every(skips))
      throw new Error("Not every schedule skips the freezes.");
    return { cpu: figures.cpu, kilobytes: Number(stdout) / 1024 };
  });
  const name = `First up of ${large} ${type}s against ${small}, each on ${entries.toLocaleString("en-US")} scope entries${freezes > 0 ? `, under ${freezes} freezes` : ""}`;
  return [
    ratio(`${name}, bytes read`, 12, sides[large].kilobytes, sides[small].kilobytes, "KB"),
    ratio(`${name}, processor time`, 12, sides[large].cpu, sides[small].cpu, "s"),
  ];
}

export async function scheduleFigures(): Promise<Figure[]> {
  return [
    ...(await growthFigures("Schedule", 50, 2)),
    ...(await growthFigures("Schedule", 50, 2, 12)),
    ...(await growthFigures("Op", 50, 2)),
    ...(await growthFigures("Op", 6, 10_000)),
  ];
}
