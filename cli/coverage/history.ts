import { sessionUser } from "../../provider/api/operations/account";
import { listPentests } from "../../provider/api/operations/pentests";
import { describeUnlisted } from "../../provider/api/operations/templateLists";
import { templateListing } from "../../provider/api/operations/templates";
import type { Service } from "../../provider/api/service";
import { failedWith } from "../../provider/api/transport/serviceError";
import type { Pentest } from "../../provider/api/types";
import { PentestError } from "../../provider/common/error";
import { count, listSome, quote } from "../../provider/common/text";
import { reachOf } from "../../provider/model/form/reach";
import type { Account } from "../connect";
import { DISCOUNTS, type History, weigh } from "./model";

export type AccountPentest = Pentest & Account;

export interface AccountHistory extends Account, History<AccountPentest> {
  /** Why there may be templates that are not known here. It is printable, as the notes are. */
  templatesUnseen?: string;
  /** What was seen and left out. */
  notes: string[];
}

type Templates = Pick<AccountHistory, "templates" | "templatesUnseen" | "notes">;

export async function readHistory(service: Service): Promise<AccountHistory> {
  // Without the exclusions, an address that was spared would pass for tested.
  const lacking = ["max_scope", "exclude_scope"].filter((field) => !service.dialect.has("Pentest", field));
  if (lacking.length > 0)
    throw new PentestError(
      `This service does not show pentests' scopes (it has no ${lacking.join(" or ")}), so nothing can be called tested or untested. See the scopes in the portal.`,
    );
  const [pentests, templates, user] = await Promise.all([
    listPentests(service, { filters: [{ field: "state", values: ["done"] }] }),
    readTemplates(service),
    sessionUser(service).catch(() => undefined),
  ]);
  const account = { baseUrl: service.baseUrl, companyName: user?.companyName };
  const weighed = pentests.map((pentest) => weigh({ ...pentest, ...account }));
  const discounts = Object.entries(DISCOUNTS).flatMap(([discount, why]) => {
    const amount = weighed.filter((each) => each === discount).length;
    return amount === 0
      ? []
      : `${count(amount, "pentest counts", "pentests count")} for nothing, as ${amount === 1 ? "it" : "each"} ${why}.`;
  });
  return {
    ...account,
    ...templates,
    evidence: weighed.filter((each) => typeof each !== "string"),
    notes: [...discounts, ...templates.notes],
  };
}

/** No status depends on the templates, so a service that will not show them is still judged. */
async function readTemplates(service: Service): Promise<Templates> {
  const unseen = (why: string): Templates => ({ templates: [], templatesUnseen: why, notes: [] });
  if (!service.dialect.can("readTemplates")) return unseen("The service has no operation to list templates.");
  try {
    const { templates, unlisted } = await templateListing(service);
    const reaches = templates.map(({ uuid, name = uuid, form }) => ({ name, ...reachOf(form) }));
    const open = reaches
      .filter(({ limited, opaque }) => !limited || opaque.length > 0)
      .map(({ name }) => quote(name));
    return {
      templates: reaches.filter(({ limited }) => limited),
      templatesUnseen:
        unlisted.length > 0 ? `${describeUnlisted(unlisted)}, so any such are left out.` : undefined,
      notes:
        open.length > 0
          ? [
              `${count(open.length, "template")} may reach any network, for want of a max scope that can be read: ${listSome(open)}.`,
            ]
          : [],
    };
  } catch (error) {
    if (!failedWith(error, "rejected")) throw error;
    return unseen(`The templates could not be listed. ${error.message}`);
  }
}
