// Reads specs, jobs and settings. Each error is a sentence that starts with its file and line.
import { readFileSync } from "node:fs";
import { LineCounter, parseDocument, type YAMLError } from "yaml";
import type * as z from "zod";
import { messageOf, UsageError } from "../../values/errors.js";
import { hideVariables } from "./environment.js";
import { describeIssue, withoutUrlSecrets, type YamlPath } from "./messages.js";
import { readValues } from "./values.js";

export interface YamlFile<Value> {
  value: Value;
  /** An error at the line of this setting, or of the nearest one around it that is written. */
  errorAt(path: YamlPath, message: string): UsageError;
}

const MOST_ERRORS = 10;
const QUOTE_IT = "If a value has punctuation in it, put it in 'single quotes'.";

/**
 * The schema decides what a scalar is, so `007`, `1.10` and `NO` stay as typed wherever it asks for a string.
 * Use `z.map` for names that users choose: it keeps their order. `label` is what errors call the file.
 */
export function readYamlFile<Schema extends z.ZodType>(
  path: string,
  label: string,
  schema: Schema,
): YamlFile<z.output<Schema>> {
  return readYamlText(readText(path, label), label, schema);
}

export function readYamlText<Schema extends z.ZodType>(
  text: string,
  label: string,
  schema: Schema,
): YamlFile<z.output<Schema>> {
  const lineCounter = new LineCounter();
  const sentence = (offset: number, message: string) => `${label} line ${lineCounter.linePos(offset).line}: ${message}`;
  const options = { schema: "failsafe", uniqueKeys: false, prettyErrors: false, lineCounter } as const;
  const document = parseDocument(hideVariables(text.replace(/\r\n?/g, "\n")), options);
  const syntax = document.errors[0] ?? document.warnings[0];
  if (syntax) throw new UsageError(sentence(syntax.pos[0], describeSyntax(syntax)));

  const { value, faults, placeOf } = readValues(document, schema);
  if (faults.length === 0) {
    const result = schema.safeParse(value, { reportInput: true });
    if (result.success) {
      const errorAt = (path: YamlPath, message: string) => new UsageError(sentence(placeOf(path).offset, message));
      return { value: result.data, errorAt };
    }
    faults.push(...result.error.issues.flatMap((issue) => describeIssue(issue, placeOf)));
  }
  const first = faults.sort((a, b) => a.offset - b.offset).slice(0, MOST_ERRORS);
  throw new UsageError(first.map((fault) => sentence(fault.offset, fault.message)).join("\n"));
}

/** Even a file that cannot be read usually shows which entity or job has to wait for it. */
export function nameIn(path: string, setting: "entity" | "job"): string | null {
  const line = new RegExp(String.raw`^\uFEFF?${setting}: *["']?([\p{L}\p{N}_.-]+)`, "mu");
  try {
    return line.exec(readFileSync(path, "utf8"))?.[1]?.toUpperCase() ?? null;
  } catch {
    return null;
  }
}

export function readText(path: string, label: string): string {
  let bytes: Buffer;
  try {
    bytes = readFileSync(path);
  } catch (error) {
    throw new UsageError(`${label} cannot be read: ${messageOf(error)}`);
  }
  const text = new TextDecoder().decode(bytes);
  const bad = text.search(/[\0\uFFFD]/);
  if (bad < 0) return text;
  const line = text.slice(0, bad).split("\n").length;
  throw new UsageError(`${label} line ${line}: this is not UTF-8 text. Save the file with the encoding UTF-8.`);
}

function describeSyntax(error: YAMLError): string {
  if (error.code === "TAB_AS_INDENT") return "this line is indented with a tab. YAML needs spaces.";
  if (error.code === "MULTIPLE_DOCS") return "a second document starts here. Give it a file of its own.";
  // The parser quotes the text after the colon, which may be part of a password.
  const reason = withoutUrlSecrets(error.message.replace(/: .*/s, ""));
  return `this is not valid YAML (${reason}). Check the indentation, brackets and quotes. ${QUOTE_IT}`;
}
