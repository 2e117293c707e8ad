/** Suspends the schedules that a stack wrote, that still launch, and that none of its resources holds. */
import type { ServiceConnection } from "../api/connection";
import { listSchedules } from "../api/operations/schedules";
import type { Service, Services } from "../api/service";
import { describeError } from "../common/error";
import { describeNotice } from "../common/notice";
import { quote } from "../common/text";
import { type StackIdentity, typeToken } from "../host/contract";
import type { Run } from "../resources/run";
import { suspendOrphan } from "../resources/schedule/apply";
import { findOrphans } from "../resources/schedule/ownership";
import type { Source } from "../resources/source";

/** Its texts are printable, and hold no secret. */
export interface OrphanResults {
  /** The names of those that were suspended. */
  suspended: string[];
  errors: string[];
}

/**
 * @param connections those of the stack's resources. A stack without any is looked for in the environment's account.
 * @param held the names of the schedules that its resources hold, in any account
 */
export async function suspendOrphans(
  { services, run }: { services: Services; run: Run },
  stack: StackIdentity,
  connections: ServiceConnection[],
  held: ReadonlySet<string>,
): Promise<OrphanResults> {
  const { now, warn, env } = services.runtime;
  const results: OrphanResults = { suspended: [], errors: [] };
  const failure =
    (what: string) =>
    (error: unknown): undefined => {
      results.errors.push(run.secretUrls.redact(`${what}: ${describeError(error)}`));
    };
  const cannotLook = failure("Could not look for orphaned schedules");
  const opening =
    connections.length > 0
      ? connections.map((connection) => services.open(connection))
      : [services.openIfPossible({ baseUrl: env.PENTEST_BASE_URL || undefined })];
  const opened = await Promise.all(opening.map((service) => service.catch(cannotLook)));

  async function suspendIn(service: Service): Promise<void> {
    const source: Source = {
      phase: "apply",
      run,
      now,
      service: async () => service,
      warn: (item) => warn(describeNotice(item)),
    };
    for (const orphan of findOrphans(await listSchedules(service), stack, held)) {
      const urn = `urn:pulumi:${stack.stack}::${stack.project}::${typeToken("Schedule")}::${orphan.name}`;
      await suspendOrphan(source, orphan, urn).then(
        () => results.suspended.push(orphan.name),
        failure(`The orphaned schedule ${quote(orphan.name)} MAY STILL LAUNCH`),
      );
    }
  }
  for (const service of new Set(opened))
    if (service?.dialect.can("schedules")) await suspendIn(service).catch(cannotLook);
  return { ...results, errors: [...new Set(results.errors)] };
}
