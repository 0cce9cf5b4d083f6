// Finds the statements of a script and their `:name` parameters, and nothing inside strings, names or comments.
import { empty, join, raw, type Sql } from "sql-template-tag";

export type Engine = "sqlite" | "postgres" | "mssql" | "oracle";

export function engineOf(url: string): Engine | undefined {
  return /^(sqlite|postgres|mssql|oracle)(ql)?:/.exec(url)?.[1] as Engine | undefined;
}

interface Token {
  kind: "blank" | "quoted" | "parameter" | "word" | "other";
  text: string;
}

const STRING = `'[^']*'?|"[^"]*"?`;
const BRACKETED = String.raw`\[(?:[^\]]|\]\])*\]?`;
const QUOTED: Record<Engine, string> = {
  sqlite: `${STRING}|${BRACKETED}|\`[^\`]*\`?`,
  mssql: `${STRING}|${BRACKETED}`,
  postgres: String.raw`[eE]'(?:[^'\\]|\\.|'')*'?|\$(?<tag>(?:[\p{L}_][\p{L}\d_]*)?)\$.*?\$\k<tag>\$|${STRING}`,
  oracle: String.raw`[nN]?[qQ]'(?:\[.*?\]|\(.*?\)|\{.*?\}|<.*?>|(?<mark>\S).*?\k<mark>)'|${STRING}`,
};

function tokensOf(text: string, engine: Engine): Token[] {
  const pattern = new RegExp(
    String.raw`(?<blank>\s+|--[^\r\n]*)|(?<quoted>${QUOTED[engine]})|::|(?<![\p{L}\d_\])])(?<parameter>:[\p{L}_][\p{L}\d_]*)|(?<word>[\p{L}\d_$#@]+)|.`,
    "suy",
  );
  const tokens: Token[] = [];
  for (let at = 0; at < text.length; at += tokens.at(-1)!.text.length) {
    if (text.startsWith("/*", at)) {
      tokens.push({ kind: "blank", text: text.slice(at, commentEnd(text, at, engine)) });
      continue;
    }
    pattern.lastIndex = at;
    const match = pattern.exec(text)!;
    const kind = (["blank", "quoted", "parameter", "word"] as const).find((name) => match.groups![name] !== undefined);
    tokens.push({ kind: kind ?? "other", text: match[0] });
  }
  return tokens;
}

function commentEnd(text: string, start: number, engine: Engine): number {
  const marks = engine === "postgres" || engine === "mssql" ? /\/\*|\*\//g : /\*\//g;
  marks.lastIndex = start + 2;
  for (let depth = 1; depth > 0;) {
    const mark = marks.exec(text);
    if (!mark) return text.length;
    depth += mark[0] === "/*" ? 1 : -1;
  }
  return marks.lastIndex;
}

const textOf = (tokens: Token[]) => tokens.map((token) => token.text).join("");

/** The first few tokens that count, in lower case. */
function openingOf(tokens: Token[]): string {
  const counted = tokens.filter((token) => token.kind !== "blank").slice(0, 6);
  return counted.map((token) => token.text.toLowerCase()).join(" ");
}

/** Whether this token is a `GO` or `/` on a line of its own, as each engine's own tools end a batch. */
function endsBatch(tokens: Token[], at: number, engine: Engine): boolean {
  const mark = { mssql: "go", oracle: "/", sqlite: null, postgres: null }[engine];
  // Only spaces and comments may share its line.
  const isAlone = (step: number, next = at + step): boolean => {
    const token = tokens[next];
    return !token || (token.kind === "blank" && (/[\r\n]/.test(token.text) || isAlone(step, next + step)));
  };
  return tokens[at]!.text.toLowerCase() === mark && isAlone(-1) && isAlone(1);
}

const PL_SQL = /^(begin|declare|create (or replace )?((non)?editionable )?(procedure|function|package|trigger|type))\b/;
const HAS_BODY = /^create (or replace |temp(orary)? )?(trigger|function|procedure)\b/;

/** Whether a `;` here ends the statement, and is not inside its body. */
function isComplete(statement: Token[], engine: Engine): boolean {
  if (engine === "mssql") return false;
  if (engine === "oracle") return !PL_SQL.test(openingOf(statement));
  if (!HAS_BODY.test(openingOf(statement))) return true;
  const count = (word: RegExp) => statement.filter((token) => word.test(token.text)).length;
  return count(/^(begin|case)$/i) <= count(/^end$/i);
}

const BEGIN = /^(begin|start)( (immediate|deferred|exclusive))?( (transaction|work))?$/;
const COMMIT = /^(commit|end)( (transaction|tran|work))?( and( no)? chain)?( ;)?$/;
const ROLLBACK = /^(rollback|abort)\b(?!.* to\b)/;
const ORACLE_DDL =
  /^(alter(?! (session|system)\b)|analyze|(dis)?associate|(no)?audit|comment|create|drop|flashback|grant|purge|rename|revoke|truncate)\b/;
const ORACLE_TRIGGER = /^create (or replace )?((non)?editionable )?trigger\b/;

const opening = (statement: string, engine: Engine) => openingOf(tokensOf(statement, engine));

/** Whether it is a COMMIT and nothing more. */
export const isCommit = (statement: string, engine: Engine) => COMMIT.test(opening(statement, engine));

/** Whether it undoes the whole transaction, and not just to a savepoint. */
export const isRollback = (statement: string, engine: Engine) => ROLLBACK.test(opening(statement, engine));

/** The first word of a statement before and after which Oracle commits, in upper case. */
export function oracleDdlVerb(statement: string): string | undefined {
  return ORACLE_DDL.exec(opening(statement, "oracle"))?.[1]!.toUpperCase();
}

/**
 * A script runs as one transaction anyway, so its own BEGIN and COMMIT are left out. SQL Server's stay: they nest, and
 * one of a pair may be in the middle of a batch.
 */
export function statementsOf(script: string, engine: Engine): string[] {
  const tokens = tokensOf(script, engine);
  // Some servers end no comment at a lone CR, and take a pasted no-break space for part of a name.
  for (const token of tokens.filter(({ kind }) => kind === "blank")) {
    token.text = token.text.replace(/\r(?!\n)/g, "\n").replace(/[^\S\r\n]/g, " ");
  }
  const statements: Token[][] = [[]];
  tokens.forEach((token, at) => {
    const current = statements.at(-1)!;
    if (endsBatch(tokens, at, engine) || (token.text === ";" && isComplete(current, engine))) statements.push([]);
    else current.push(token);
  });
  const isNeeded = (words: string) =>
    words !== "" && (engine === "mssql" || !(BEGIN.test(words) || COMMIT.test(words)));
  return statements.filter((statement) => isNeeded(openingOf(statement))).map((kept) => textOf(kept).trim());
}

/** In an Oracle trigger, `:new` and `:old`, or the names that it gives them, are its rows. */
function tokensToBind(statement: string, engine: Engine): Token[] {
  const tokens = tokensOf(statement, engine);
  return engine === "oracle" && ORACLE_TRIGGER.test(openingOf(tokens)) ? [{ kind: "other", text: statement }] : tokens;
}

/** In lower case. */
export function parametersIn(script: string, engine: Engine): string[] {
  const tokens = statementsOf(script, engine).flatMap((statement) => tokensToBind(statement, engine));
  return tokens.flatMap((token) => (token.kind === "parameter" ? [nameOf(token)] : []));
}

/** Values are bound, never pasted. */
export function bind(statement: string, engine: Engine, parameter: (name: string) => Sql): Sql {
  const parts = tokensToBind(statement, engine).map((token) =>
    token.kind === "parameter" ? parameter(nameOf(token)) : raw(token.text),
  );
  return parts.length > 0 ? join(parts, "") : empty;
}

/** `ods.customer` becomes `customer`. */
export function withoutSchema(statement: string, engine: Engine, schema: string): string {
  const tokens = tokensOf(statement, engine);
  const isSchema = (at: number) =>
    tokens[at]?.text.replace(/["`[\]]/g, "").toLowerCase() === schema && tokens[at + 1]?.text === ".";
  return textOf(tokens.filter((_, at) => !isSchema(at) && !isSchema(at - 1)));
}

function nameOf(parameter: Token): string {
  return parameter.text.slice(1).toLowerCase();
}
