// Makes a query also select the `_exact` twin of each wide decimal that it names. Nothing else in it changes, so the
// column is still a number wherever it is compared, sorted or added up. SQLite itself judges each addition.
import Sqlite from "better-sqlite3";
import { exactTwin } from "../exact-column.js";
import { quotedName } from "../identifiers.js";
import type { Statement } from "./read.js";

const TOKEN =
  /--.*|\/\*[^]*?(?:\*\/|$)|'(?:[^']|'')*'|"(?:[^"]|"")*"|`(?:[^`]|``)*`|\[[^\]]*\]|[\w$\u0080-\uffff]+|\S/g;
const NAME = /^["`[a-z_\u0080-\uffff]/i;

export const twinName = (name: string): string => exactTwin({ name, type: "decimal" }).name;

/** A column that a SELECT gives as it is. */
interface Selected {
  /** As written, with its last dot. */
  qualifier: string;
  name: string;
  alias: string;
  /** Where its SELECT's FROM starts. */
  listEnd: number;
}

function unquoted(token: string): string {
  const [quote] = /^["'`[]/.exec(token) ?? [];
  return quote ? token.slice(1, -1).replaceAll(quote + quote, quote) : token;
}

/** Takes the tokens of `[schema.][table.]name [[as] alias]`, which may follow DISTINCT or ALL. */
function selectedBy(item: string[], listEnd: number): Selected | [] {
  const tokens = item.filter((token) => !/^(?:distinct|all|as)$/i.test(token));
  const nameAt = tokens.lastIndexOf(".") + 1;
  const [name = "", alias = name, ...more] = tokens.slice(nameAt);
  const isPath = tokens.slice(0, nameAt + 1).every((token, at) => (at % 2 === 0 ? NAME.test(token) : token === "."));
  if (!isPath || name === "" || more.length > 0) return [];
  return { qualifier: tokens.slice(0, nameAt).join(""), name: unquoted(name), alias: unquoted(alias), listEnd };
}

/** Those of a subquery come before those of the query that reads it. */
function selectedColumns(source: string): Selected[] {
  const done: Selected[] = [];
  const levels: { items?: string[][]; selected: Selected[] }[] = [{ selected: [] }];
  let previous = "";
  for (const { 0: token, index } of source.matchAll(TOKEN)) {
    if (/^(?:--|\/\*)/.test(token)) continue;
    const [level, word] = [levels.at(-1)!, token.toLowerCase()];
    if (word === ")") done.push(...levels.pop()!.selected);
    else if (word === "select") level.items = [[]];
    else if (word === ",") level.items?.push([]);
    else if (word === "from" && previous !== "distinct") {
      level.selected.push(...(level.items ?? []).flatMap((item) => selectedBy(item, index)));
      level.items = undefined;
    } else level.items?.at(-1)!.push(token);
    if (word === "(") levels.push({ selected: [] });
    previous = word;
  }
  return [...done, ...levels[0]!.selected];
}

function adding(source: string, columns: Selected[]): string {
  return columns
    .toSorted((a, b) => b.listEnd - a.listEnd)
    .reduce((text, { qualifier, name, alias, listEnd }) => {
      const twin = `, ${qualifier}${quotedName(twinName(name))} as ${quotedName(twinName(alias))} `;
      return text.slice(0, listEnd) + twin + text.slice(listEnd);
    }, source);
}

/** The result has the statement's own columns first. A twin that cannot be added, as to one side of a UNION, is left out. */
export function withTwins(statement: Statement): Statement {
  const { database, source } = statement;
  const own = statement.columns();
  if (!own.some(({ type }) => type === "REAL")) return statement;
  const added: Selected[] = [];
  let widest = statement;
  for (const column of selectedColumns(source)) {
    try {
      const tried: Statement = database.prepare(adding(source, [...added, column]));
      const columns = tried.columns();
      if (own.some(({ name }, at) => columns[at]!.name !== name)) continue;
      added.push(column);
      widest = tried.safeIntegers();
    } catch (error) {
      if (!(error instanceof Sqlite.SqliteError)) throw error;
    }
  }
  return widest;
}
