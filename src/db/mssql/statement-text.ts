// Whether a statement only reads, as far as T-SQL's text alone can tell.
import { UsageError } from "../../values/errors.js";

/** The text with its comments blanked and its strings and quoted names filled with `?`. Offsets stay as they were. */
function codeOf(text: string): string {
  const opening = /'[^']*'?|"[^"]*"?|\[(?:[^\]]|\]\])*\]?|--[^\r\n]*|\/\*/g;
  const nesting = /\/\*|\*\/|$/g;
  let code = "";
  for (let found; (found = opening.exec(text));) {
    if (found[0] === "/*") {
      nesting.lastIndex = opening.lastIndex;
      for (let depth = 1; depth > 0;) depth += nesting.exec(text)![0] === "/*" ? 1 : -1;
      opening.lastIndex = nesting.lastIndex;
    }
    code = (code + text.slice(code.length, found.index)).padEnd(opening.lastIndex, /^[-/]/.test(found[0]) ? " " : "?");
  }
  return code + text.slice(code.length);
}

/** Each is a reserved word, so it is no plain name, and no statement that has an effect can do without one. */
const NOT_READING = new Set(
  `add alter backup begin bulk checkpoint close commit create dbcc deallocate declare delete deny drop dump exec execute
  goto grant if insert into kill load merge open opendatasource openquery openrowset print raiserror reconfigure restore
  return revert revoke rollback save set setuser shutdown trigger truncate update updatetext use waitfor while
  writetext`.split(/\s+/),
);

/** A word, a whole number, or else one character: a digit then means that a number runs into a word. */
const TOKEN = /[a-z_@#][\w@#$]*|(?:0x[\da-f]*|\d+\.?\d*(?:e[+-]?\d+)?)(?![\w.])|(\d)|\S/gi;

function objection(text: string): string | undefined {
  // Servers disagree on whether these end a comment or the text.
  if (/\r(?!\n)|\0/.test(text)) return "it has a NUL or a lone carriage return";
  const code = codeOf(text).replace(/^[\s;]+/, "");
  const tokens = [...code.matchAll(TOKEN)];
  const word = tokens.find(([token]) => NOT_READING.has(token.toLowerCase()))?.[0];
  if (word) return `it has ${word.toUpperCase()}. If that is a name, put it in square brackets`;
  if (tokens.some((token) => token[1])) return "a number runs into a word. Put a space between them";
  if (!/^(\(|select\b|with\b)/i.test(code)) return "it does not start with SELECT or WITH";
  if (/;\s*[^\s;]/.test(code)) return "it is more than one statement";
  if (/\bnext\s+value\s+for\b/i.test(code)) return "it moves a sequence";
}

/** SQL Server has no read-only session, and needs no `;` between statements, so the words themselves are checked. */
export function assertOnlyReads(text: string): void {
  const reason = objection(text);
  if (reason) throw new UsageError(`Give one statement that returns rows and writes nothing: ${reason}.`);
}
