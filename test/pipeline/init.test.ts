import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { version } from "../../package.json";
import { cleanEnv, scratchFolder } from "../support/engine/project";
import { World } from "../support/simulator/world";
import { filesIn } from "../support/tools";

describe("init", () => {
  let folder: string;
  const init = (...args: string[]) => new World().command(["init", folder, ...args], { env: cleanEnv() });
  const read = (file: string) => fs.readFileSync(path.join(folder, file), "utf8");
  const written = () =>
    (fs.readdirSync(folder, { recursive: true }) as string[])
      .filter((file) => fs.statSync(path.join(folder, file)).isFile())
      .sort();
  const TARBALL = `vendor/pulumi-pentest-${version}.tgz`;
  const starterWithout = (other: string) =>
    [
      ...filesIn("examples/starter").map((file) => file.replace("examples/starter/", "")),
      ".gitignore",
      TARBALL,
    ]
      .filter((file) => !file.startsWith(other))
      .sort();
  beforeEach(() => {
    folder = scratchFolder();
  });
  afterEach(() => fs.rmSync(folder, { recursive: true }));

  it("writes the starter for GitHub, with this package packed into it", async () => {
    assert.equal((await init()).code, 0);
    assert.deepEqual(written(), starterWithout(".gitlab"));
    assert.equal(JSON.parse(read("package.json")).dependencies["pulumi-pentest"], `file:${TARBALL}`);
    const packed = execFileSync("tar", ["-tzf", path.join(folder, TARBALL)], { encoding: "utf8" }).split(
      "\n",
    );
    for (const file of ["dist/cli/main.js", "docs/pipeline.md", ...filesIn("examples/starter")])
      assert.ok(packed.includes(`package/${file}`), file);
  });

  it("writes it for GitLab, and keeps the README of a new repository", async () => {
    fs.writeFileSync(path.join(folder, "README.md"), "Ours");
    assert.match((await init("--ci", "gitlab")).stdout, /Kept your README\.md/);
    assert.deepEqual([written(), read("README.md")], [starterWithout(".github"), "Ours"]);
  });

  it("writes nothing into a folder that has one of its files", async () => {
    fs.writeFileSync(path.join(folder, "sites.csv"), "Ours");
    const { code, stderr } = await init();
    assert.match(stderr, /Nothing was written: .* already has sites\.csv/);
    assert.deepEqual([code, written(), read("sites.csv")], [1, ["sites.csv"], "Ours"]);
  });
});
