import assert from "node:assert/strict";
import { readJsonInput, readTextInput } from "../../cli/input";
import { readPreview } from "../../cli/review/pulumi/preview";
import { readStackExport } from "../../cli/review/pulumi/stackExport";
import { readSource } from "../support/tools";

const LIMIT = { subject: "--file:", mebibytes: 1, fix: "Shorten it." };
const piped = (bytes: Buffer | string) =>
  ({
    async *stdin() {
      yield Buffer.from(bytes);
    },
  }) as never;

describe("a text input", () => {
  const TEXT = "owner: Zürich – 5 €\r\n";
  const ENCODED = {
    "UTF-8": Buffer.from(TEXT),
    "UTF-8 with a BOM": Buffer.from(`\ufeff${TEXT}`),
    "UTF-16LE with a BOM": Buffer.from(`\ufeff${TEXT}`, "utf16le"),
    "UTF-16BE with a BOM": Buffer.from(`\ufeff${TEXT}`, "utf16le").swap16(),
  };
  for (const [encoding, bytes] of Object.entries(ENCODED)) {
    it(`is read from ${encoding}`, async () => {
      assert.equal(await readTextInput(piped(bytes), "-", LIMIT), TEXT);
    });
  }

  it("stays UTF-8 with an escape or a replacement character in it", async () => {
    const text = `\u001b$B\ufffd${TEXT}`;
    assert.equal(await readTextInput(piped(text), "-", LIMIT), text);
  });

  for (const [what, bytes, cause] of [
    [
      "in Windows-1252",
      Buffer.from("# Owners\r\nZ\xfcrich", "latin1"),
      /not UTF-8: line 2 .*Windows-1252.*CSV UTF-8/,
    ],
    ["with a NUL", Buffer.from(`${TEXT}\0`), /has a NUL character on line 2/],
    ["in UTF-16 without a BOM", Buffer.from(TEXT, "utf16le"), /UTF-16 without a byte-order mark/],
  ] as const) {
    it(`is refused ${what}, with the line and the fix`, () =>
      assert.rejects(readTextInput(piped(bytes), "-", LIMIT), cause));
  }

  it("is refused at its limit, although the pipe never ends", async () => {
    const endless = {
      async *stdin() {
        for (;;) yield Buffer.alloc(65_536, "x");
      },
    };
    await assert.rejects(readTextInput(endless as never, undefined, LIMIT), {
      message: '--file: "-" is over the limit of 1 MiB. Shorten it.',
    });
  });
});

describe("a JSON input", () => {
  for (const end of ["\n", "\r\n"]) {
    it(`is refused with the cause and the fix if a policy pack printed first (${JSON.stringify(end)})`, async () => {
      const text = ["Loading policy packs...", "MARKED done", "{", '    "steps": []', "}"].join(end);
      await assert.rejects(readJsonInput(piped(text), "-", "pulumi preview --json"), ({ message }) => {
        assert.match(message, /text before its JSON, which starts on line 3.*policy pack.*sed -n/);
        return !message.includes("MARKED");
      });
    });
  }
});

describe("what Pulumi wrote", () => {
  it("is refused before it is parsed if it has millions of objects", () =>
    assert.rejects(
      readJsonInput(piped(`{"steps":[${"{},".repeat(3_000_000)}{}]}`), "-", "pulumi preview --json"),
      /over the limit of 3,000,000 objects and lists/,
    ));

  it("is refused at its first bad step", () =>
    assert.throws(() => readPreview({ steps: Array(1000).fill({}) }), /steps\.0\.op is wrong/));

  it("is refused as a stack export of a version that is not known", () => {
    const exported = (version: number) => readStackExport({ version, deployment: { manifest: {} } });
    for (const version of [3, 4]) assert.deepEqual(exported(version).resources, []);
    for (const version of [2, 5])
      assert.throws(() => exported(version), new RegExp(`has version ${version}.*reads versions 3 and 4`));
    assert.throws(() => readStackExport({ version: 5, deployment: [] }), /has version 5/);
  });
});

describe("package.json", () => {
  it("admits only the Node versions that can load the text decoder", () => {
    const [ours, theirs] = [".", "node_modules/@exodus/bytes"].map(
      (folder) => JSON.parse(readSource(`${folder}/package.json`)).engines.node,
    );
    assert.ok(require("semver").subset(ours, theirs), `${ours} is not within ${theirs}`);
  });
});
