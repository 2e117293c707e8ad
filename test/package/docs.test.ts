import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { defineProgram } from "../../cli/program";
import { INPUT_FIELDS } from "../../provider/model/form/fieldTable";
import { RESOURCE_TYPES, withDefinition } from "../../provider/resources/registry";
import * as pentest from "../../sdk";
import { Project } from "../support/engine/project";
import { filesIn, ROOT, readSource } from "../support/tools";

const PAGES = [
  "README.md",
  "CHANGELOG.md",
  "CONTRIBUTING.md",
  "SECURITY.md",
  ...filesIn("docs").filter((file) => file.endsWith(".md")),
];

const all = (text: string, pattern: RegExp) => Array.from(text.matchAll(pattern), ([, found]) => found);

function section(page: string, heading: string) {
  return (
    readSource(page)
      .split(/^## /m)
      .find((part) => part.startsWith(`${heading}\n`)) ?? assert.fail(`${page} lacks ${heading}.`)
  );
}

function assertNames(text: string, names: readonly string[]) {
  assert.ok(names.length > 0);
  assert.deepEqual(
    names.filter((name) => !text.includes(`\`${name}\``)),
    [],
  );
}

describe("the reference", () => {
  it("has every field, input and output", () => {
    assertNames(section("docs/resources.md", "The form"), INPUT_FIELDS);
    for (const type of RESOURCE_TYPES) {
      const inputs = withDefinition(type, ({ inputNames }) =>
        inputNames.filter((name) => !INPUT_FIELDS.includes(name)),
      );
      const source = readSource(`sdk/${type[0].toLowerCase()}${type.slice(1)}.ts`);
      assertNames(section("docs/resources.md", type), [
        ...inputs,
        "connection",
        ...all(source, /declare readonly ([a-z]\w*)/g),
      ]);
    }
  });

  it("has every resource option", () => {
    const types = readSource("node_modules/@pulumi/pulumi/resource.d.ts");
    const members = all(types, /interface (?:Custom)?ResourceOptions .*\{([\s\S]*?)^\}/gm).join();
    assertNames(section("docs/resources.md", "Resource options"), all(members, /^ {4}(\w+)\?:/gm));
  });

  it("has every look-up and environment variable", () => {
    assertNames(
      section("docs/resources.md", "Look-ups"),
      Object.keys(pentest).filter((name) => /^get(?!.*Output$)/.test(name)),
    );
    assertNames(
      readSource("docs/resources.md"),
      all(filesIn("provider").map(readSource).join(), /"(PENTEST_(?!RECONCILE_SOCKET)\w+)"/g),
    );
  });

  it("has every command and option", () => {
    for (const command of defineProgram(undefined, undefined).commands) {
      const text = section("docs/commands.md", command.name());
      assert.deepEqual(
        command.options
          .map(({ long }) => long)
          .filter((flag) => !["--base-url", "--connection"].includes(flag) && !text.includes(flag)),
        [],
      );
    }
  });

  it("has every kind of finding", () => {
    const types = ["risk/remark.ts", "schedule/remarkKinds.ts"].map((file) =>
      readSource(`provider/model/${file}`),
    );
    assertNames(section("docs/commands.md", "review"), all(types.join(), /^ {2}\| "([a-z-]+)"/gm));
  });
});

describe("the docs", () => {
  it("link only to files and headings that exist", () => {
    for (const page of PAGES) {
      for (const link of all(readSource(page), /\]\(([^):]+)\)/g)) {
        const [file, anchor] = link.split("#");
        const target = path.join(path.dirname(page), file || path.basename(page));
        assert.ok(fs.existsSync(path.join(ROOT, target)), `${page} links to ${link}`);
        if (anchor)
          assert.ok(
            all(readSource(target), /^#+ (.*)/gm).some(
              (heading) =>
                heading
                  .toLowerCase()
                  .replace(/[^\w -]/g, "")
                  .replaceAll(" ", "-") === anchor,
            ),
            `${page} links to ${link}`,
          );
      }
    }
  });

  it("and the examples compile under strict, and programs need the types of neither zod nor graphql", async () => {
    const project = new Project({});
    try {
      project.linkModules();
      project.copy("examples/quickstart/tsconfig.json", "tsconfig.json");
      const snippets = PAGES.flatMap((page) => all(readSource(page), /^```ts\n([\s\S]*?)^```/gm));
      const examples = filesIn("examples").filter((file) => file.endsWith(".ts"));
      assert.ok(snippets.length > 0 && examples.length > 0);
      // Pulumi type-checks a program at every command. A script that reads reports is compiled only once.
      const isScript = (source: string) => source.includes("pulumi-pentest/programme");
      const write = (sources: string[], name: string) => {
        for (const [at, source] of sources.entries()) project.write(`${name}-${at}.ts`, source);
      };
      write(
        snippets.filter((source) => !isScript(source)),
        "program",
      );
      // Each keeps its path, so that the files of one example can import each other.
      for (const file of examples) project.write(file, readSource(file));
      const yaml = "node_modules/yaml";
      fs.cpSync(path.join(ROOT, yaml), path.join(project.folder, yaml), { recursive: true });
      const tsc = (flag: string) => project.run(process.execPath, ["node_modules/typescript/bin/tsc", flag]);
      assert.doesNotMatch((await tsc("--listFilesOnly")).stdout, /node_modules\/(zod|graphql)/);
      write(snippets.filter(isScript), "script");
      await tsc("--noEmit");
    } finally {
      project.remove();
    }
  });

  it("show the quickstart as it is", () => {
    assert.ok(readSource("README.md").includes(readSource("examples/quickstart/index.ts")));
  });
});
