// What to tell an admin about quotes and escapes. Advice that is followed must leave every other value as it is.
import type { EntitySpec } from "../../spec/entity-spec.js";
import type { BadEscape, Dialect } from "../text/tokenizer.js";

const BACKSLASH = "\\";
const ADD_ESCAPE = "put escape: '\\' in the spec.";

/** For a record whose quote is not closed properly. */
export function quoteAdvice(record: Buffer, { quote, escape }: Dialect): string {
  const mark = String.fromCharCode(quote);
  if (escape === undefined && record.includes(BACKSLASH + mark))
    return `The record has \\${mark}. If that is how this file writes a quote within a value, ${ADD_ESCAPE}`;
  const rule = escape === undefined ? "is written twice" : `is written ${String.fromCharCode(escape)}${mark}`;
  return `Within a quoted value, a quote ${rule}. If this file puts no value in quotes, put "quote: none" in the spec.`;
}

const csvAdvice = ({ escape, file }: EntitySpec): string =>
  `If ${escape} is an ordinary character outside quotes, as in CSV from PostgreSQL or Spark, put "escapeStyle: csv" in ${file}.`;

/** For a record with a wrong number of fields. Null where no escape explains it. */
export function escapeAdvice(record: Buffer, dialect: Dialect, delimiter: string, spec: EntitySpec): string | null {
  if (dialect.escape === undefined) {
    if (record.includes(BACKSLASH + [...delimiter][0]) || record.at(-1) === BACKSLASH.charCodeAt(0))
      return `If its \\ makes a separator or line break part of a value, ${ADD_ESCAPE}`;
    return null;
  }
  const joins = [delimiter, "\r", "\n"].some((after) => record.includes(spec.escape + after));
  return joins && !spec.escapeStyle && spec.quote !== null ? csvAdvice(spec) : null;
}

export function badEscapeMessage(bytes: Buffer, { kind, at }: BadEscape, spec: EntitySpec): string {
  const { escape, file } = spec;
  const found = bytes.toString("latin1", at, at + 2);
  if (kind === "doubtful") {
    return (
      `The file has quoted values, and ${found} in an unquoted one, which could be an escape or just those characters. ` +
      `${csvAdvice(spec)} If it is an escape, put "escapeStyle: text" there, or "quote: none" if the quotes are part of the values.`
    );
  }
  const finding =
    found.length === 1
      ? `The file ends in ${escape}, so it may be cut short.`
      : `The record has ${found}, which is no escape.`;
  const otherwise =
    spec.quote === null ? `If this file has no escapes, remove "escape" from ${file}.` : csvAdvice(spec);
  return `${finding} A ${escape} in a value is written ${escape}${escape}. ${otherwise}`;
}
