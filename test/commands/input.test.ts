import assert from "node:assert/strict";
import { readJsonInput, readTextInput } from "../../cli/input";

const LIMIT = { subject: "--file:", mebibytes: 1, fix: "Shorten it." };
const piped = (bytes: Buffer | string) =>
  ({
    async *stdin() {
      yield Buffer.from(bytes);
    },
  }) as never;

describe("a text input", () => {
  const TEXT = "owner: Zürich – 5 €\r\n";
  const WINDOWS = Buffer.from("owner: Z\xfcrich \x96 5 \x80\r\n", "latin1");
  const ENCODED = {
    "UTF-8": Buffer.from(TEXT),
    "UTF-8 with a BOM": Buffer.from(`\ufeff${TEXT}`),
    "UTF-16LE": Buffer.from(TEXT, "utf16le"),
    "UTF-16LE with a BOM": Buffer.from(`\ufeff${TEXT}`, "utf16le"),
    "UTF-16BE": Buffer.from(TEXT, "utf16le").swap16(),
    "UTF-16BE with a BOM": Buffer.from(`\ufeff${TEXT}`, "utf16le").swap16(),
    "Windows-1252": WINDOWS,
  };
  for (const [encoding, bytes] of Object.entries(ENCODED)) {
    it(`is read from ${encoding}`, async () => {
      assert.equal(await readTextInput(piped(bytes), "-", LIMIT), TEXT);
    });
  }

  it("is read right when its only accent is far in", async () => {
    const padding = "x".repeat(900_000);
    for (const tail of [Buffer.from(TEXT), WINDOWS]) {
      const text = await readTextInput(piped(Buffer.concat([Buffer.from(padding), tail])), "-", LIMIT);
      assert.equal(text.slice(padding.length), TEXT);
    }
  });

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
