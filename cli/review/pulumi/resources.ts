/** What a preview and a stack export have in common. */
import * as z from "zod";
import { PentestError } from "../../../provider/common/error";
import { quote } from "../../../provider/common/text";
import { isObject, type JsonObject } from "../../../provider/common/values";
import { MODULE, parseUrn, type ResourceType, resourceTypeOf } from "../../../provider/review";

export const properties = z.custom<JsonObject>(isObject);

export const urn = z.string().startsWith("urn:pulumi:");

/** As `z.array`, but it stops at the first bad item. zod would describe each of a million. */
export function listOf<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.custom<unknown[]>(Array.isArray).transform((given, context) => {
    const items: Item[] = [];
    for (const value of given) {
      const result = item.safeParse(value);
      if (!result.success) {
        context.addIssue({ code: "custom", path: [items.length, ...(result.error.issues[0]?.path ?? [])] });
        return z.NEVER;
      }
      items.push(result.data);
    }
    return items;
  });
}

export interface StackName {
  project: string;
  stack: string;
  organization?: string;
}

/**
 * Which of our resources this is. One of ours that this release does not know is refused, since it may attack.
 * @param isCustom a component is the user's own, whatever its type is called
 */
export function ownTypeOf(resourceUrn: string, isCustom: boolean | undefined): ResourceType | undefined {
  if (isCustom === false) return undefined;
  const known = resourceTypeOf(resourceUrn);
  const { type, name } = parseUrn(resourceUrn);
  // A later release may be a native provider, with tokens such as pentest:index:Op.
  const isOurs = [`pulumi-nodejs:dynamic/${MODULE}:`, `${MODULE}:`].some((start) => type.startsWith(start));
  if (known !== undefined || !isOurs) return known;
  throw new PentestError(
    `${quote(name)} is of the type ${quote(type)}, which this release does not know, so it cannot be judged. Upgrade pulumi-pentest.`,
  );
}

export function stackNameOf(urns: readonly string[]): StackName | undefined {
  const first = urns.find((candidate) => candidate.startsWith("urn:pulumi:"));
  if (first === undefined) return undefined;
  const { project, stack } = parseUrn(first);
  return { project, stack };
}
