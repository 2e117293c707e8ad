import { findPentest } from "../../provider/api/operations/pentests";
import type { Service } from "../../provider/api/service";
import type { Pentest } from "../../provider/api/types";
import { describeError, PentestError } from "../../provider/common/error";
import { printable } from "../../provider/common/text";
import { requirePentest } from "../../provider/pentests/control";
import { describeAccount, type Region } from "../connect";
import { type Io, printLines } from "../io";

export interface Located {
  service: Service;
  pentest: Pentest;
}

/**
 * Finds a pentest in whichever region has it. Once one has, the others cannot change the answer, so they are
 * not waited for, and one that has failed is only a warning.
 */
export async function locate(io: Io, regions: Region[], opId: string): Promise<Located> {
  const [only] = regions;
  if (only !== undefined && regions.length === 1) {
    const service = await only.open();
    return { service, pentest: await requirePentest(service, opId) };
  }
  const failures: string[] = [];
  const lacking: Service[] = [];
  const searches = regions.map(async (region) => {
    try {
      const service = await region.open();
      const pentest = await findPentest(service, opId);
      if (pentest) return { region, service, pentest };
      lacking.push(service);
    } catch (error) {
      failures.push(`${region.baseUrl} could not be asked. ${describeError(error)}`);
    }
    throw new PentestError("Not in this region.");
  });
  const found = await Promise.any(searches).catch(() => undefined);
  if (found === undefined) {
    const asked = (await Promise.all(lacking.map(describeAccount))).map((account) => `${account} has none.`);
    const headline = `The pentest ${printable(opId)} was not found. Check the id, the keys and the regions.`;
    throw new PentestError([headline, ...asked, ...failures].join("\n  "));
  }
  for (const failure of failures) printLines(io.stderr, `warning: ${failure}`);
  for (const region of regions) if (region !== found.region) region.abandon();
  return found;
}

/** The service to ask about a pentest. A single region is not searched, so the caller meets its faults itself. */
export async function serviceWith(io: Io, regions: Region[], opId: string): Promise<Service> {
  const [only] = regions;
  if (only !== undefined && regions.length === 1) return only.open();
  const { service } = await locate(io, regions, opId);
  printLines(io.stderr, `The pentest ${printable(opId)} is at ${await describeAccount(service)}.`);
  return service;
}
