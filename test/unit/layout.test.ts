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
  "provider/review/",
  "provider/",
  "sdk/",
  "sandbox/",
  "programme/",
  "report/",
  "programme/index.ts",
  "cli/",
];
const layerOf = (file: string) =>
  LAYERS.includes(file) && file.endsWith(".ts")
    ? LAYERS.indexOf(file)
    : LAYERS.findIndex((layer) => file.startsWith(layer));
const sources = ["provider", "sdk", "sandbox", "programme", "report", "cli"].flatMap(filesIn);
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

describe("the reports", () => {
  const isOfReports = (file: string) => /^(programme|report)\//.test(file);

  it("import only the provider's model and API", () => {
    assert.ok(imports.some(([file]) => isOfReports(file)));
    assertNone(
      (file, target) =>
        isOfReports(file) && !/^(programme|report|provider\/(common|model|api|pentests))\//.test(target),
    );
  });

  it("know no flag, file or exit code where they judge", () => {
    const judging = sources.filter((file) => file.startsWith("programme/") && file !== "programme/index.ts");
    assert.deepEqual(
      judging.filter((file) =>
        /[\s"`]--[a-z]|node:fs|\bEXIT\b|process\./.test(
          readSource(file).replace(/\/\*.*?\*\/|\/\/.*?\n/gs, ""),
        ),
      ),
      [],
    );
  });
});

describe("each feature of the command", () => {
  const declarations = sources.filter((file) => /^cli\/\w+\/commands\.ts$/.test(file));

  it("has a folder, which declares its commands", () => {
    const folders = new Set(sources.flatMap((file) => /^cli\/\w+(?=\/)/.exec(file) ?? []));
    assert.deepEqual(
      declarations,
      Array.from(folders, (folder) => `${folder}/commands.ts`),
    );
  });

  it("imports no other feature", () => {
    const featureOf = (file: string) =>
      declarations.find((each) => file.startsWith(each.replace("commands.ts", "")));
    assertNone(
      (file, target) =>
        Boolean(featureOf(file) && featureOf(target)) && featureOf(file) !== featureOf(target),
    );
  });

  it("loads the module that the compiler has checked", () => {
    const loads = declarations.flatMap((file) => readSource(file).match(/load: .*/g));
    assert.ok(loads.length > 10);
    for (const load of loads) assert.match(load, /typeof import\(("[^"]+")\) => require\(\1\)/);
  });
});

describe("review and drift", () => {
  it("import nothing of the provider but its entry point for them, and plain text helpers", () => {
    const isTheirs = (file: string) => file.startsWith("cli/review/");
    assert.ok(imports.some(([file, target]) => isTheirs(file) && target === "provider/review/"));
    assertNone(
      (file, target) => isTheirs(file) && /^provider\/(?!common\/|(review|reconcile)\/$)/.test(target),
    );
  });
});

describe("the source", () => {
  const matching = (files: string[], pattern: RegExp) =>
    files.filter((file) => pattern.test(readSource(file)));

  it("has no double cast", () => {
    assert.deepEqual(matching(sources, /as unknown as|as any[;,)]/), []);
  });

  it("keeps plans and explanations pure", () => {
    const pure = sources.filter((file) =>
      /\/model\/|^provider\/resources\/.*\/(plan|explain|outlook|predict)\w*\.ts/.test(file),
    );
    assert.ok(pure.length > 30);
    assert.deepEqual(matching(pure, /\b(async|await|Date\.now|process\.env)\b/), []);
  });

  it("speaks GraphQL only in provider/api", () => {
    const others = sources.filter((file) => !/^(provider\/api|sandbox)\//.test(file));
    assert.deepEqual(matching(others, /client\.request\(|schedule_op_form|op_param_/), []);
  });
});
