import * as z from "zod";
import { compare } from "../../common/text";
import { defined } from "../../common/values";
import { type Catalogue, mergeCatalogues } from "../../model/form/flags";
import { cached } from "../caching";
import { optional, type Service } from "../service";
import type { FeatureFlag } from "../types";
import { flagReply, readFlag } from "../wire/flags";
import { flagSelection } from "../wire/form";
import { readListing } from "./templateLists";

const describedFlag = flagReply.extend({
  property_name: optional(z.string()),
  property_description: optional(z.string()),
  category_name: optional(z.string()),
});

type DescribedFlag = z.infer<typeof describedFlag>;

async function readAllFlags(service: Service, ...more: string[]): Promise<DescribedFlag[]> {
  // Every type's templates are likely to show the same flags, so a type that is not listed costs little.
  const { templates } = await readListing(service, {
    fields: `uuid schedule_op_form { feature_flags ${flagSelection(service.dialect, ...more)} }`,
    row: z.object({
      uuid: z.string(),
      schedule_op_form: optional(z.object({ feature_flags: optional(z.array(describedFlag.nullable())) })),
    }),
  });
  return templates
    .flatMap((row) => row.schedule_op_form?.feature_flags ?? [])
    .filter((flag) => flag !== null);
}

function catalogueOf(flags: DescribedFlag[]): Catalogue | undefined {
  return mergeCatalogues(flags.map((flag) => ({ [flag.name]: readFlag(flag).facts })));
}

/** The union of the flags of all templates, or `undefined` where none can be read. */
export const getCatalogue = cached(async (service) =>
  service.dialect.can("readTemplates") ? catalogueOf(await readAllFlags(service)) : undefined,
);

/** The catalogue with its descriptions, by name. */
export async function listFeatureFlags(service: Service): Promise<FeatureFlag[]> {
  const flags = await readAllFlags(service, "property_name", "property_description", "category_name");
  const described = new Map(flags.map((flag) => [flag.name, flag]));
  return Object.entries(catalogueOf(flags) ?? {})
    .sort(([a], [b]) => compare(a, b))
    .map(([name, facts]) => {
      const flag = described.get(name);
      return defined({
        name,
        ...facts,
        title: flag?.property_name,
        description: flag?.property_description,
        category: flag?.category_name,
      });
    });
}
