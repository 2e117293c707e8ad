import type { Builder } from "junit-report-builder";
import type { GateReport } from "../../programme/gate/gate";
import { reaches } from "../../programme/weaknesses/compare";
import { printable } from "../../provider/common/text";
import { nameAndPlace } from "../findings";
import { toText } from "../formats/text";
import { detailsOf } from "./document";

/** One case for the pentest, which keeps a clean report from being empty, and one for each weakness. */
export function gateJunit({ outcome, verdict, failOn, pentest, weaknesses }: GateReport): string {
  const builder: Builder = require("junit-report-builder").newBuilder();
  const suite = builder.testSuite().name(printable(`Pentest ${pentest.name ?? ""} (${pentest.opId})`));
  const whole = suite.testCase().className("pentest").name("The pentest is conclusive");
  if (outcome === "inconclusive") whole.error(verdict, outcome, verdict);
  const names = new Map<string, number>();
  for (const weakness of weaknesses) {
    const { status, severity } = weakness;
    const name = toText(nameAndPlace(weakness));
    // GitLab shows only the first of the cases that share a name.
    const number = (names.get(name) ?? 0) + 1;
    names.set(name, number);
    const testCase = suite
      .testCase()
      .className("pentest.weaknesses")
      .name(number === 1 ? name : `${name} #${number}`);
    // The library writes CDATA, and escapes only the first text that would end it.
    const details = detailsOf(weakness).join("\n").replaceAll("]]>", "]]\\u003e");
    if (reaches(weakness, failOn ?? "info"))
      testCase.failure(`${status}, ${severity}`, severity).stacktrace(details);
    else if (status === "new" || status === "worse") testCase.standardOutput(details);
    else testCase.skipped().standardOutput(details);
  }
  return builder.build();
}
