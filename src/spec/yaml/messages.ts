// Puts what a schema refused into sentences.
import type * as z from "zod";
import { closest } from "../../values/spelling.js";

export type YamlPath = readonly PropertyKey[];

export interface Place {
  offset: number;
  /** A scalar as it is written, with `${NAME}` not filled in. */
  typed?: string;
}

export interface Fault {
  offset: number;
  message: string;
}

type Issue = z.core.$ZodIssue;

const KINDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list, such as [a, b]",
  object: "settings, each as name: value",
  map: "names, each as name: value",
  record: "names, each as name: value",
};

/** Text that may be a URL, or a piece of one, without what comes before its `@` or after its host. */
export function withoutUrlSecrets(text: string): string {
  return text.replace(/^(\w+:\/\/)?.*@/s, "$1…@").replace(/(:\/\/[^/?;]*)[/?;].*/s, "$1…");
}

/** ` Did you mean X?`, or nothing. */
export function didYouMean(name: string, candidates: Iterable<string>): string {
  const near = closest(name, candidates);
  return near ? ` Did you mean ${near}?` : "";
}

export function unknownSetting(name: string, path: YamlPath, allowed: string[]): string {
  const where = path.length > 0 ? ` of ${nameOf(path)}` : "";
  const hint = /^\w+:[^/]/.test(name)
    ? " Put a space after the colon."
    : /[()']/.test(name)
      ? " Between { and }, put an expression that has a comma in double quotes."
      : didYouMean(name, allowed);
  return `"${withoutUrlSecrets(name)}" is not a setting${where}.${hint} The settings here are: ${allowed.join(", ")}.`;
}

export function describeIssue(issue: Issue, placeOf: (path: YamlPath) => Place): Fault[] {
  const { path } = issue;
  if (issue.code === "invalid_union") {
    // Of the forms that a setting may take, the one that was meant is the one that the value comes nearest.
    const [meant] = issue.errors.filter((form) => !form.some(isWrongKind)).sort((a, b) => a.length - b.length);
    if (meant) return meant.flatMap((inner) => describeIssue({ ...inner, path: [...path, ...inner.path] }, placeOf));
  }
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) => ({
      offset: placeOf([...path, key]).offset,
      message: `${key} does not go with the other settings of ${nameOf(path)}.`,
    }));
  }
  const { offset, typed } = placeOf(path);
  return [{ offset, message: sentenceFor(issue, typed) }];
}

function sentenceFor(issue: Issue, typed: string | undefined): string {
  const name = nameOf(issue.path);
  const wanted = expectationOf(issue);
  if (wanted === null) return issue.path.length > 0 ? `${name}: ${issue.message}` : issue.message;
  if (issue.input === undefined) return `${name} is missing. It must be ${wanted}.`;
  // An address may hold a token anywhere in it.
  const found = typed === undefined || issue.path.at(-1) === "url" ? "" : `, not "${withoutUrlSecrets(typed)}"`;
  let hint = "";
  if (issue.code === "invalid_value") hint = didYouMean(typed ?? "", issue.values.map(String));
  if (typed === undefined && (wanted === KINDS.string || wanted === KINDS.array))
    hint = " Put text that has brackets or a colon in 'single quotes'.";
  return `${name} must be ${wanted}${found}.${hint}`;
}

/** Ends the sentence "It must be …". Null where the issue's own message is a sentence. */
function expectationOf(issue: Issue): string | null {
  switch (issue.code) {
    case "invalid_type":
      return KINDS[issue.expected] ?? issue.expected;
    case "invalid_value":
      return issue.values.length === 1 ? String(issue.values[0]) : `one of ${issue.values.join(", ")}`;
    case "invalid_union":
      return [...new Set(issue.errors.flatMap((form) => expectationOf(form[0]!) ?? []))].join(", or ") || null;
    case "too_small":
      if (issue.origin === "number") return `${issue.inclusive ? "at least" : "more than"} ${issue.minimum}`;
      return issue.minimum === 1 ? "filled in" : null;
    case "too_big":
      return issue.origin === "number" || issue.origin === "int" ? `at most ${issue.maximum}` : null;
    case "custom":
      return (issue.params?.expected as string | undefined) ?? null;
    default:
      return null;
  }
}

function isWrongKind(issue: Issue): boolean {
  if (issue.path.length > 0) return false;
  return issue.code === "invalid_type" || (issue.code === "invalid_value" && typeof issue.input !== "string");
}

function nameOf(path: YamlPath): string {
  const parts = path.map((part) => (typeof part === "number" ? ` (item ${part + 1})` : `.${String(part)}`));
  return parts.join("").slice(1) || "the file";
}
