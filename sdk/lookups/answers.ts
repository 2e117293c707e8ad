import * as z from "zod";
import { listAssetGroups, listRunners, sessionUser } from "../../provider/api/operations/account";
import { listFeatureFlags } from "../../provider/api/operations/catalogue";
import { listPentests } from "../../provider/api/operations/pentests";
import { findTemplate, listTemplates } from "../../provider/api/operations/templates";
import { listWeaknesses } from "../../provider/api/operations/weaknesses";
import { PentestError } from "../../provider/common/error";
import { describeProblem } from "../../provider/common/problem";
import { listSome, printable, quote, suggest } from "../../provider/common/text";
import { requirePentest } from "../../provider/pentests/control";
import { notFound } from "../../provider/resources/template/problems";
import { lookup } from "./lookup";

const text = z.string().min(1);
const value = z.union([z.string(), z.number(), z.boolean()]);
const mode = z.enum(["AND", "OR"]).optional();

const LIST = {
  filters: z
    .array(
      z.strictObject({
        field: text,
        // What a service makes of an empty list is not known: it may well match everything.
        values: z.array(value).min(1).optional(),
        notValues: z.array(value).optional(),
        greaterThan: value.optional(),
        greaterThanOrEqual: value.optional(),
        lessThan: value.optional(),
        lessThanOrEqual: value.optional(),
        isNull: z.boolean().optional(),
        mode,
      }),
    )
    .optional(),
  filterMode: mode,
  sort: z
    .array(
      z.strictObject({
        field: text,
        order: z.enum(["ASC", "DESC"]).optional(),
        nullsFirst: z.boolean().optional(),
      }),
    )
    .optional(),
  search: z.string().optional(),
  limit: z.int().min(1).optional(),
};

export const pentest = lookup("getPentest", { opId: text }, (service, { opId }) =>
  requirePentest(service, opId),
);

export const pentests = lookup("getPentests", LIST, listPentests);

export const weaknesses = lookup("getWeaknesses", { opId: text, ...LIST }, (service, { opId, ...query }) =>
  listWeaknesses(service, opId, query),
);

export const opTemplate = lookup(
  "getOpTemplate",
  { uuid: text.optional(), name: text.optional() },
  async (service, { uuid, name }) => {
    if ((uuid === undefined) === (name === undefined)) throw new PentestError("Give either uuid or name.");
    const template = uuid
      ? await findTemplate(service, uuid)
      : byName("template", await listTemplates(service), name ?? "");
    if (template === undefined)
      throw new PentestError(describeProblem(notFound("uuid", uuid ?? "", service.baseUrl)));
    return { uuid: template.uuid, templateName: template.name, scheduleOpForm: template.form };
  },
);

export const featureFlags = lookup("getFeatureFlags", {}, listFeatureFlags);

export const runner = lookup("getRunner", { name: text }, async (service, { name }) =>
  byName("Runner", await listRunners(service), name),
);

export const assetGroup = lookup("getAssetGroup", { name: text }, async (service, { name }) =>
  byName("asset group", await listAssetGroups(service), name),
);

export const user = lookup("getSessionUser", {}, sessionUser);

function byName<Row extends { uuid: string; name?: string }>(what: string, rows: Row[], name: string): Row {
  const matches = rows.filter((row) => row.name === name);
  if (matches[0] !== undefined && matches.length === 1) return matches[0];
  const hint = suggest(
    name,
    rows.map((row) => row.name ?? ""),
    "Check the name in the portal.",
  );
  throw new PentestError(
    matches.length === 0
      ? `name: no ${what} is called ${quote(name)}. ${hint}`
      : `name: ${matches.length} ${what}s are called ${quote(name)} (${listSome(matches.map((row) => printable(row.uuid)))}). Use a uuid, or rename one.`,
  );
}
