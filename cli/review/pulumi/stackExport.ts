/** Reads the output of `pulumi stack export`. */
import * as z from "zod";
import { PentestError } from "../../../provider/common/error";
import type { JsonObject } from "../../../provider/common/values";
import type { AppliedResource } from "../../../provider/reconcile";
import { resourceTypeOf, type StoredResource } from "../../../provider/review";
import { listOf, ownTypeOf, properties, type StackName, stackNameOf, urn } from "./resources";

const KNOWN_VERSIONS = [3, 4];

const resource = z.object({
  urn,
  custom: z.boolean().optional(),
  id: z.string().default(""),
  inputs: properties.default({}),
  outputs: properties.default({}),
  /** Replaced already, and about to leave state. */
  delete: z.boolean().optional(),
  /** Deleted already, by a replace that has not yet made the new one. */
  pendingReplacement: z.boolean().optional(),
});

const stackExport = z.object({
  version: z.int(),
  deployment: z.object({ manifest: properties, resources: listOf(resource).default([]) }),
});

export function readStackExport(document: JsonObject): { stack?: StackName; resources: StoredResource[] } {
  const all = parseResources(document);
  const resources = all.flatMap((item): StoredResource[] => {
    const type = ownTypeOf(item.urn, item.custom);
    return type && !item.delete ? [{ urn: item.urn, type, outputs: item.outputs }] : [];
  });
  return { stack: stackOf(all), resources };
}

/** Our resources that the last apply meant to keep. One that it has deleted, or was about to, must not be restored. */
export function readAppliedResources(document: JsonObject): {
  stack?: StackName;
  resources: AppliedResource[];
} {
  const all = parseResources(document);
  const resources = all.flatMap(({ urn, id, inputs, outputs, ...item }) => {
    const type = ownTypeOf(urn, item.custom);
    return type && !item.delete && !item.pendingReplacement ? [{ urn, id, type, inputs, outputs }] : [];
  });
  return { stack: stackOf(all), resources };
}

/** The organization is in no URN, but schedules and `Op`s record it. */
function stackOf(all: z.infer<typeof resource>[]): StackName | undefined {
  const name = stackNameOf(all.map((item) => item.urn));
  const recorded = all.find(
    ({ urn, outputs }) => resourceTypeOf(urn) && typeof outputs.organization === "string",
  );
  return name && recorded ? { ...name, organization: String(recorded.outputs.organization) } : name;
}

function parseResources(document: JsonObject): z.infer<typeof resource>[] {
  const { version } = document;
  if ("deployment" in document && typeof version === "number" && !KNOWN_VERSIONS.includes(version)) {
    throw new PentestError(
      `The stack export has version ${version}, and this release reads versions ${KNOWN_VERSIONS.join(" and ")}. Upgrade ${version < 3 ? "Pulumi" : "pulumi-pentest"}.`,
    );
  }
  const { data } = stackExport.safeParse(document);
  if (data === undefined) {
    const cause =
      "steps" in document ? "is a preview, which is for `pulumi-pentest review`" : "is not a stack export";
    throw new PentestError(`The input ${cause}. Give it the output of \`pulumi stack export\`.`);
  }
  return data.deployment.resources;
}
