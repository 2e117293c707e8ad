import assert from "node:assert/strict";
import { describeError } from "../../provider/common/error";
import { printable } from "../../provider/common/text";
import { toJson, toJsonLines } from "../../report/formats/json";

describe("other people's text", () => {
  it("keeps the joiners with which Persian, Indic scripts and emoji are written", () => {
    for (const text of ["شبکه\u200cها", "क्\u200dष", "👩🏽\u200d💻", "🏳️\u200d🌈"])
      assert.equal(printable(text), text);
  });

  it("spells out what could deceive", () => {
    assert.equal(printable("pro\u200cd pro\u200dd"), "pro\\u200cd pro\\u200dd");
    assert.equal(printable("ش\u200c\u200c \u202egnp"), "ش\u200c\\u200c \\u202egnp");
    assert.equal(printable("🙂\u200dx\u{e0041}"), "🙂\\u200dx\\udb40\\udc41");
  });

  it("is never cut within a character", () => {
    for (const character of ["🙂", "e\u0301", "👩🏽\u200d💻", "🇩🇪"])
      for (let limit = 2; limit <= character.length; limit++)
        assert.equal(printable(`a${character}z`, limit), "a…");
  });
});

describe("a fault of our own", () => {
  it("says what to include in a report", () => {
    assert.match(
      describeError(new TypeError("x is not a function")),
      /: x is not a function\. Please report it.* the command.* pulumi-pentest \d\S*, Node v\d.* Leave out keys/,
    );
  });
});

describe("a large report's JSON", () => {
  it("is the same text when it is written in parts", () => {
    for (const length of [0, 1, 500, 501, 1000, 1001]) {
      const rows = Array.from({ length }, (_, at) => ({ at, name: "Zürich\n]", tags: [], gone: undefined }));
      const report = { version: 1, first: rows, filter: undefined, empty: {}, last: rows };
      assert.equal([...toJsonLines(report)].join("\n"), toJson(report));
    }
  });
});
