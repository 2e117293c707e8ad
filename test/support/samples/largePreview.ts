import { op, SCOPE, template } from "../simulator/declarations";
import { Simulator } from "../simulator/simulator";

/** A preview that widens the scope and shortens the run time of many templates, and then launches one op. */
export async function largePreview(templates: number) {
  const sim = new Simulator();
  const flags = { featureFlags: { password_spray: true, zerologon: false, udp_scan: true } };
  await sim.run([template({ ...SCOPE, ...flags, maximumRunTime: 90 }, "NAME")]);
  const { document } = await sim.preview([
    template({ opParamMaxScope: "10.0.0.0/23", ...flags, maximumRunTime: 60 }, "NAME"),
    op(SCOPE),
  ]);
  const [update, launch] = document.steps;
  const text = JSON.stringify(update);
  const copy = (at: number) =>
    JSON.parse(
      text.replaceAll("NAME", `site-${at}`).replaceAll("10.0.0.0/", `10.${at >> 7}.${(at & 127) * 2}.0/`),
    );
  return { ...document, steps: [...Array.from({ length: templates }, (_, at) => copy(at)), launch] };
}
