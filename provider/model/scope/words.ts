/** One entry of a scope file, not yet understood. */
export interface Word {
  text: string;
  /** Absent if the text is one line. */
  line?: number;
  /** The line began with `;`, which is a comment in some files and an empty cell in others. */
  afterSemicolon: boolean;
}

const LINE = /([^\n\r\v\f\u0085\u2028\u2029]*)(?:\r\n|[\s\S]|$)/g;
/** A quoted cell or a comment, whichever comes first. A `#` inside a word starts nothing. */
const CELL_OR_COMMENT = /(?<![^\s,;])(?:"((?:[^"]|"")*)"(?![^\s,;])|#.*)/g;
const COMMENT = /(?<![^\s,;])#.*/;
/** A dash joins two words only with a space on each side: " -10.0.0.5" could mean "except". */
const WORD = /[^\s,;]+(?: [-–—] [^\s,;]+)?/g;

/** Splits the text of a scope file into entries, lazily, so that a caller can stop at a limit. */
export function* wordsOf(text: string): Generator<Word> {
  const hasLines = /[\n\r]/.test(text);
  let line = 0;
  // Old Windows tools end a file with Ctrl-Z.
  for (const [, raw = ""] of (text.endsWith("\u001a") ? text.slice(0, -1) : text).matchAll(LINE)) {
    line++;
    const content = withoutComments(raw).replace(/[^\S\t]+/g, " ");
    const afterSemicolon = content.trimStart().startsWith(";");
    for (const [word] of content.matchAll(WORD))
      yield { text: tidy(word), line: hasLines ? line : undefined, afterSemicolon };
  }
}

function withoutComments(line: string): string {
  return line.replace(CELL_OR_COMMENT, (_, cell?: string) =>
    cell === undefined ? "" : `,${cell.replace(COMMENT, "")},`,
  );
}

function tidy(word: string): string {
  return word.replace(/^['‘“](.+)['’”]$/, "$1").replace(/ ?[-–—] ?/, "-");
}
