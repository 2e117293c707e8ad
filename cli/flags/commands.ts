import { declareCommand } from "../command";
import { SERVICE_OPTIONS } from "../options";

export const commands = [
  declareCommand({
    usage: "flags",
    description: "List the feature flags, with type, risk and description",
    example: "pulumi-pentest flags | grep -w high",
    options: SERVICE_OPTIONS,
    load: (): typeof import("./flags") => require("./flags"),
  }),
];
