import { declareCommand } from "../command";
import { SERVICE_OPTIONS, toggle } from "../options";

export const commands = [
  declareCommand({
    usage: "export",
    description: "Print a TypeScript program that adopts the account's templates and schedules",
    example: "pulumi-pentest export > index.ts",
    options: {
      ...SERVICE_OPTIONS,
      allFlags: toggle("declare every flag, not only the risky ones and those that differ from the default"),
      includeDefault: toggle("also adopt the service's own default template"),
    },
    load: (): typeof import("./export") => require("./export"),
  }),
];
