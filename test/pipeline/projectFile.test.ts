import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { readProjectGuardrails } from "../../provider/host/projectFile";
import { scratchFolder } from "../support/engine/project";

describe("the guardrails in Pulumi.yaml", () => {
  const TEXT = "name: test\r\nconfig:\r\n  pentest:guardrails:\r\n    value: { maxRunTime: 5 }\r\n";
  let folder: string;
  const read = (content: string | Buffer, project = "test") => {
    fs.writeFileSync(path.join(folder, "Pulumi.yaml"), content);
    return readProjectGuardrails(folder, project);
  };
  beforeEach(() => {
    folder = scratchFolder();
  });
  afterEach(() => fs.rmSync(folder, { recursive: true }));

  it("are read in each encoding that Pulumi reads", () => {
    const utf16 = () => Buffer.from(`\ufeff${TEXT}`, "utf16le");
    for (const content of [TEXT, `\ufeff${TEXT}`, utf16(), utf16().swap16()])
      assert.equal(read(content), '{"maxRunTime":5}');
  });

  it("are read for a project whose name looks like a number", () =>
    assert.equal(read(TEXT.replace("test", "2027"), "2027"), '{"maxRunTime":5}'));

  it("are an error if the file cannot be read", () => {
    assert.throws(() => read(Buffer.from(TEXT, "utf16le")), /Pulumi\.yaml is not text.*UTF-8/);
    assert.throws(() => read(""), /Pulumi\.yaml is empty/);
    assert.throws(() => read(`${TEXT}  [`), /Pulumi\.yaml is not valid YAML/);
    fs.mkdirSync(path.join(folder, "Pulumi.json"));
    assert.throws(() => read(TEXT), /Pulumi\.json cannot be opened \(EISDIR\)/);
  });
});
