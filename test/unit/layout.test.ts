import assert from "node:assert/strict";
import path from "node:path";
import { filesIn, readSource } from "../support/tools";

/** A file may import from its own layer, and from those before it. */
const LAYERS = [
  "provider/common/",
  "provider/model/",
  "provider/api/",
  "provider/pentests/",
  "provider/host/",
  "provider/resources/",
  "provider/",
  "sdk/",
  "sandbox/",
  "cli/",
];
const layerOf = (file: string) => LAYERS.findIndex((layer) => file.startsWith(layer));
const sources = ["provider", "sdk", "sandbox", "cli"].flatMap(filesIn);
const imports = sources.flatMap((file) =>
  Array.from(readSource(file).matchAll(/(?:from |require\()"(\.[^"]+)"/g), ([, target]) => [
    file,
    `${path.posix.join(path.posix.dirname(file), target)}/`,
  ]),
);
const assertNone = (isWrong: (file: string, target: string) => boolean) =>
  assert.deepEqual(
    imports.filter(([file, target]) => isWrong(file, target)),
    [],
  );

describe("imports", () => {
  it("point one way", () => {
    assert.ok(imports.length > 100);
    assertNone((file, target) => layerOf(target) > layerOf(file));
  });

  it("never leave the sandbox", () => {
    assertNone((file, target) => file.startsWith("sandbox/") && !target.startsWith("sandbox/"));
  });

  it("never lead from the command to the SDK", () => {
    assertNone((file, target) => file.startsWith("cli/") && target.startsWith("sdk/"));
  });
});

describe("the source", () => {
  it("has no file over 200 lines", () => {
    assert.deepEqual(
      sources.filter((file) => readSource(file).split("\n").length > 201),
      [],
    );
  });

  it("has no folder with more than 14 files side by side", () => {
    const folders = sources.map((file) => path.posix.dirname(file));
    assert.deepEqual(
      [...new Set(folders)].filter((folder) => folders.filter((other) => other === folder).length > 14),
      [],
    );
  });
});
