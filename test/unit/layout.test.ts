import assert from "node:assert/strict";
import path from "node:path";
import { parse } from "yaml";
import { filesIn, readSource } from "../support/tools";

describe("imports", () => {
  const LAYERS = ["provider/form/", "provider/api/", "provider/ops/", "provider/", "sdk/"];
  const layerOf = (file: string) => LAYERS.findIndex((layer) => file.startsWith(layer));
  const imports = [...filesIn("provider"), ...filesIn("sdk")].flatMap((file) =>
    Array.from(readSource(file).matchAll(/(?:from |require\()"(\.[^"]+)"/g), ([, target]) => [
      file,
      `${path.posix.join(path.posix.dirname(file), target)}/`,
    ]),
  );

  it("point one way", () => {
    assert.ok(imports.length > 100);
    assert.deepEqual(
      imports.filter(([file, target]) => layerOf(target) > layerOf(file)),
      [],
    );
  });

  it("never leave the sandbox", () => {
    assert.deepEqual(
      imports.filter(
        ([file, target]) => file.startsWith("sdk/sandbox/") && !target.startsWith("sdk/sandbox/"),
      ),
      [],
    );
  });
});

describe("the examples' workflows", () => {
  const workflows = filesIn("examples").filter((file) => file.includes("/.github/workflows/"));

  it("put no expression into a shell line", () => {
    const scripts = workflows
      .flatMap((file) => Object.values(parse(readSource(file)).jobs))
      .flatMap(({ steps }) => steps.map(({ run = "" }) => run));
    assert.ok(scripts.some((script) => script.includes("pulumi")));
    assert.deepEqual(
      scripts.filter((script) => script.includes("${{")),
      [],
    );
  });
});
