import { declareCommand } from "../command";
import { SERVICE_OPTIONS } from "../options";

export const commands = [
  declareCommand({
    usage: "export",
    description: "Print a TypeScript program that adopts the account's templates and schedules",
    example: "pulumi-pentest export > index.ts",
    options: SERVICE_OPTIONS,
    load: (): typeof import("./export") => require("./export"),
  }),
];
