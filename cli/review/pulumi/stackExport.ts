/** Reads the output of `pulumi stack export`. */
import { z } from "zod";
import { PentestError } from "../../../provider/common/error";
import type { JsonObject } from "../../../provider/common/values";
import type { StoredResource } from "../../../provider/review";
import { ownTypeOf, properties, type StackName, stackNameOf, urn } from "./resources";

const resource = z.object({
  urn,
  custom: z.boolean().optional(),
  outputs: properties.default({}),
  /** Replaced already, and about to leave state. */
  delete: z.boolean().optional(),
});

const stackExport = z.object({
  version: z.int().min(3),
  deployment: z.object({ manifest: properties, resources: z.array(resource).default([]) }),
});

export function readStackExport(document: JsonObject): { stack?: StackName; resources: StoredResource[] } {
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
