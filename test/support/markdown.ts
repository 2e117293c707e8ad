import assert from "node:assert/strict";
import MarkdownIt from "markdown-it";

/** Anything that could move the cursor, change the colour or turn the text around. */
export const CONTROL = /(?!\n)[\p{Cc}\p{Cf}\p{Zl}]/u;

/** Renders Markdown with a real parser, and asserts that nothing of `HOSTILE_NAMES` is outside a code span. */
export function assertInert(markdown: string) {
  const html = new MarkdownIt({ html: true, linkify: true }).render(markdown);
  const outsideCode = html.replace(/<code>[^<]*<\/code>/g, "");
  assert.doesNotMatch(
    outsideCode,
    /<(a|img|h1|pre)\b|evil|@octocat|tick|heading|bold|smile|process\.exit|a \| b/,
  );
  assert.equal(outsideCode.split("</details>").length, outsideCode.split("<details>").length);
  assert.doesNotMatch(markdown, CONTROL);
  for (const text of ["a | b", "`tick` ``two`` `", "@octocat #1 :smile: **bold**"])
    assert.ok(html.includes(`<code>${text}</code>`), text);
}
