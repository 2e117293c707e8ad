import { declareCommand } from "../command";
import { SERVICE_OPTIONS } from "../options";

export const commands = [
  declareCommand({
    usage: "doctor",
    description: "Check the URL, the key and what the service offers",
    example: "pulumi-pentest doctor",
    options: SERVICE_OPTIONS,
    load: (): typeof import("./doctor") => require("./doctor"),
  }),
];
