import { declareCommand } from "../command";
import { FORMATS } from "../io";
import {
  choice,
  positiveNumber,
  repeatable,
  SERVICE_OPTIONS,
  text,
  toggle,
  wholeNumber,
  withDefault,
} from "../options";

export const commands = [
  declareCommand({
    usage: "wait <op-id>",
    description: "Wait for a pentest's results, and summarise them",
    example: 'pulumi-pentest wait "$(pulumi stack output opId)" --fail-on high --reports reports',
    options: {
      ...SERVICE_OPTIONS,
      format: withDefault(
        choice("<format>", "of the summary", [...FORMATS, "sarif", "junit", "csv"]),
        "text",
      ),
      failOn: choice("<severity>", "exit with 2 at this severity or worse", [
        "low",
        "medium",
        "high",
        "critical",
      ]),
      baseline: text("<op-id|file>", "count only what is new or worse since this pentest, or its JSON"),
      accept: repeatable("<file>", "accepted risks in YAML or JSON, each with an owner, a reason and an end"),
      ignore: repeatable("<vuln-id>", "leave this vulnerability out, on every host"),
      minHosts: wholeNumber(
        "<count>",
        "fail if fewer hosts were reached (default: 1, or half of the baseline's own hosts)",
      ),
      timeout: withDefault(positiveNumber("<minutes>", "fail if the results take longer"), 1440),
      reports: text("<dir>", "save the report archive in this folder"),
      sarifAnchor: withDefault(
        text("<file>", "the repository's file that SARIF results point to"),
        "Pulumi.yaml",
      ),
      sarifOpenOnly: toggle("leave accepted and ignored weaknesses out of the SARIF"),
    },
    load: (): typeof import("./wait") => require("./wait"),
  }),
];
