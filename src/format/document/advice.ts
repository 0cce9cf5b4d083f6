// What to tell an admin where a document does not fit its spec.
import { type DocumentFormat, parsePath, pathText, recordSteps } from "../../spec/document-path.js";
import { looseName } from "../../spec/sql-name.js";
import { type Problem, problem } from "../../values/problem.js";
import { closest } from "../../values/spelling.js";
import { quoted } from "../../values/text.js";
import { recordInWords } from "../../values/words.js";
import { excerpt } from "../text/fields.js";
import { type Branch, likelyRecords, namesTo } from "./outline.js";
import type { DocumentSpec } from "./places.js";
import type { Flaw } from "./syntax.js";

export interface Numbered {
  /** Counted from 1. */
  number: number;
  /** The line on which the record starts. */
  startLine: number;
  /** That line too, unless an earlier record has taken it: each needs one of its own, and so takes the next. */
  line: number;
}

/** What the whole of a document has shown. */
export interface Survey {
  format: DocumentFormat;
  spec: DocumentSpec;
  /** Up to the end of the first record. */
  outline: Branch;
  records: number;
  /** That of the first record that has fields. */
  firstLine: number | null;
  /** Whether any record had any of the columns. */
  isNamed: boolean;
  /** The names that are no column, each with a record that has it. */
  extras: Map<string, Numbered>;
}

const MOST_NAMES_SHOWN = 10;
/** Some servers put an error within the usual root element. */
const ERROR_NAME = /^(error|fault|exception)$/i;

/** Empty for a record that its line number leads to. */
export function originOf({ number, startLine, line }: Numbered, { records }: DocumentSpec): string {
  return line === startLine ? "" : recordInWords(number, records?.path ?? null, startLine);
}

export function flawWriter(format: DocumentFormat, { columns, file }: DocumentSpec) {
  const flaw = (column: number, cause: string, message: string): Flaw => {
    return { code: "row-shape", column: columns[column]!.name, cause, message };
  };
  return {
    noObject: (text: string): Flaw => ({
      code: "row-shape",
      column: null,
      cause: "not an object",
      message: `The record is ${text === "" ? "empty or null" : quoted(text)}, and not an object. Have it left out, or to load a list of plain values, give the column "path: ." in ${file}.`,
      record: text || "null",
    }),
    nested(column: number, name: string): Flaw {
      const path = columns[column]!.path ?? pathText(format, [excerpt(name)]);
      const [kind, example] =
        format === "json" ? ["an object or an array", `${path}.KEY or ${path}[0]`] : ["other elements", `${path}/NAME`];
      const message = `It holds ${kind}, and not one value. Give the column a path to one in ${file}, such as ${example}.`;
      return { ...flaw(column, "not one value", message), code: "bad-value" };
    },
    twice(column: number, [first, second]: string[]): Flaw {
      if (format === "xml" && first === second && first?.startsWith("@")) {
        const message = `It has more than one attribute ${quoted(first)}. If their elements are repeated, put [1] after that element in the column's path in ${file}. If they differ only by a prefix, have one renamed.`;
        return flaw(column, "more than one value", message);
      }
      const message =
        first !== second
          ? `Both ${quoted(first!)} and ${quoted(second!)} name this column. Choose one with "path" in ${file}.`
          : format === "json"
            ? "Its key comes twice in one object. Have one left out."
            : `It comes more than once. To take the first, put [1] after the repeated element in the column's path in ${file}, as in "path: ${excerpt(first ?? "NAME")}[1]". To keep them all, make them the records of another spec.`;
      return flaw(column, "more than one value", message);
    },
    late: (column: number): Flaw =>
      flaw(
        column,
        "after its records",
        `Its value, at ${columns[column]!.path}, comes after records that it belongs to, and a file is read only once. Have it sent before them, or remove the column from ${file}.`,
      ),
  };
}

/** A sentence, with a space before it, where the records seem to lie elsewhere than the spec says. */
export function pathAdvice({ format, spec, outline }: Survey): string {
  const [likely] = likelyRecords(outline, format);
  const path = likely && pathText(format, namesTo(likely));
  const stated = pathText(format, stepNames(format, spec));
  if (path === undefined || path === stated) return "";
  if (path === "") return ` If the records are those at the top, remove "records" from ${spec.file}.`;
  return ` If the records are those at ${excerpt(path)}, put records: { path: ${JSON.stringify(excerpt(path))} } in ${spec.file}.`;
}

const stepNames = (format: DocumentFormat, { records }: DocumentSpec): string[] =>
  recordSteps(format, records?.path)!.map(({ name }) => name);

function listed(names: string[]): string {
  const shown = names.slice(0, MOST_NAMES_SHOWN).map(quoted).join(", ");
  return names.length > MOST_NAMES_SHOWN ? `${shown} and more` : shown;
}

/** Whether other elements stand where the records should, so that these are misnamed and not merely absent. */
function hasLookalike(others: Branch[], name: string, { columns }: DocumentSpec): boolean {
  const paths = columns.map((column) => parsePath("xml", column.path ?? "x")!);
  const bare = (text: string) => looseName(text.replace(/^@/, ""));
  const wanted = columns.flatMap((column, at) =>
    paths[at]!.up > 0 ? [] : bare(column.path === undefined ? column.name : (paths[at]!.steps[0]?.name ?? "")),
  );
  const holdsColumns = ({ children }: Branch) => wanted.every((each) => [...children.keys()].map(bare).includes(each));
  const names = others.map((other) => other.name);
  return !!closest(name, names) || (others.length === 1 && others[0]!.repeats) || others.some(holdsColumns);
}

/** `reached` is the last element of the path that the document has, and `missing` are the names that should follow. */
function isEmptyXml(reached: Branch, others: Branch[], missing: string[], spec: DocumentSpec): boolean {
  if (!reached.parent || reached.filled > 0 || others.some(({ name }) => ERROR_NAME.test(name))) return false;
  return (
    missing.length === 0 || others.length === 0 || (missing.length === 1 && !hasLookalike(others, missing[0]!, spec))
  );
}

/** A document may have no records. It must then have the place for them, or a wrong path would empty a snapshot. */
function missingPath(survey: Survey): Problem[] {
  const { format, spec } = survey;
  const missing = stepNames(format, spec);
  let reached = survey.outline;
  while (missing.length > 0 && reached.children.has(missing[0]!)) reached = reached.children.get(missing.shift()!)!;
  const others = [...reached.children.values()].filter(({ name }) => format === "json" || !name.startsWith("@"));
  const isEmpty =
    format === "json" ? reached.repeats && reached.count === 0 : isEmptyXml(reached, others, missing, spec);
  if (isEmpty || spec.records?.path === undefined) return [];
  const where = reached.parent ? excerpt(pathText(format, namesTo(reached))) : "Its top";
  const found =
    others.length > 0
      ? `${where} has ${listed(others.map(({ name }) => name))}.`
      : `${where} holds no ${format === "json" ? "list" : "elements"}.`;
  const advice = pathAdvice(survey) || ` Ask for the file again, or correct records.path in ${spec.file}.`;
  const message = `The document has no records at ${spec.records.path}. ${found}${advice}`;
  return [problem("columns-mismatch", message, { cause: "no records at the path" })];
}

export function surveyProblems(survey: Survey): Problem[] {
  const { format, spec, records, firstLine, extras } = survey;
  if (records === 0) return missingPath(survey);
  const hasOwnColumns = spec.columns.some(({ path }) => !path?.startsWith("../"));
  if (firstLine !== null && !survey.isNamed && hasOwnColumns) {
    const found = extras.size > 0 ? ` They have ${listed([...extras.keys()])}.` : "";
    const advice = pathAdvice(survey) || ` Ask for the right file, or correct the columns in ${spec.file}.`;
    const message = `No record has any of the spec's columns.${found}${advice}`;
    return [problem("columns-mismatch", message, { line: firstLine, cause: "no column found" })];
  }
  const names = spec.columns.flatMap(({ name, path }) => (path === undefined ? name : []));
  return [...(spec.extraColumns === "refuse" ? extras : [])].map(([name, row]) => {
    const { line } = row;
    const near = closest(name, names);
    const finding = `The spec has no column for the ${format === "json" ? "key" : name.startsWith("@") ? "attribute" : "element"} "${name}".`;
    const advice = near
      ? `Did you mean ${near}? Then add it to that column's "aliases" in ${spec.file}. Otherwise add a column there, or "extraColumns: ignore".`
      : `Add one to ${spec.file}, with the type "ignore" if no table is to keep it, or put "extraColumns: ignore" there.`;
    return problem("columns-mismatch", `${originOf(row, spec)}${finding} ${advice}`, {
      line,
      value: name,
      cause: "extra column",
    });
  });
}
