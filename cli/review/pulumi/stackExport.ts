/** Reads the output of `pulumi stack export`. */
import { z } from "zod";
import { PentestError } from "../../../provider/common/error";
import type { JsonObject } from "../../../provider/common/values";
import type { StoredResource } from "../../../provider/review";
import { listOf, ownTypeOf, properties, type StackName, stackNameOf, urn } from "./resources";

const KNOWN_VERSIONS = [3, 4];

const resource = z.object({
  urn,
  custom: z.boolean().optional(),
  outputs: properties.default({}),
  /** Replaced already, and about to leave state. */
  delete: z.boolean().optional(),
});

const stackExport = z.object({
  version: z.int(),
  deployment: z.object({ manifest: properties, resources: listOf(resource).default([]) }),
});

export function readStackExport(document: JsonObject): { stack?: StackName; resources: StoredResource[] } {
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
  const all = data.deployment.resources;
  const resources = all.flatMap((item): StoredResource[] => {
    const type = ownTypeOf(item.urn, item.custom);
    return type && !item.delete ? [{ urn: item.urn, type, outputs: item.outputs }] : [];
  });
  return { stack: stackNameOf(all.map((item) => item.urn)), resources };
}
