import { z } from "zod";
import { type Catalogue, flagReply, mergeCatalogues, readFlag } from "../form/flags";
import { compare } from "../form/text";
import { defined } from "../form/values";
import { optional, type Service } from "./service";
import { askedOnce } from "./sharing";
import { flagSelection, selectAllTemplates } from "./templates";
import type { FeatureFlag } from "./types";

const describedFlag = flagReply.extend({
  property_name: optional(z.string()),
  property_description: optional(z.string()),
  category_name: optional(z.string()),
});

type DescribedFlag = z.infer<typeof describedFlag>;

async function readAllFlags(service: Service, ...more: string[]): Promise<DescribedFlag[]> {
  const rows = await selectAllTemplates(
    service,
    `uuid schedule_op_form { feature_flags ${flagSelection(service, ...more)} }`,
    z.object({
      uuid: z.string(),
      schedule_op_form: optional(z.object({ feature_flags: optional(z.array(describedFlag.nullable())) })),
    }),
  );
  return rows.flatMap((row) => row.schedule_op_form?.feature_flags ?? []).filter((flag) => flag !== null);
}

function catalogueOf(flags: DescribedFlag[]): Catalogue | undefined {
  return mergeCatalogues(flags.map((flag) => ({ [flag.name]: readFlag(flag).facts })));
}

/** The union of the flags of all templates, or `undefined` where none can be read. */
export const getCatalogue = askedOnce(async (service) =>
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
