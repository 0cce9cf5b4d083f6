// Paths into JSON and XML documents: `data.items`, `Stmt/Ntry`, `Amt/@Ccy`, `../@time`.

export type DocumentFormat = "json" | "xml";

export interface PathStep {
  /** A key, an index in an array, an element, or `@` and an attribute. It has no namespace prefix. */
  name: string;
  /** XML: which of the elements of that name, by its number from 1 or by an attribute. */
  choice?: number | { attribute: string; value: string };
}

export interface DocumentPath {
  /** How many times it starts with `../`. */
  up: number;
  steps: PathStep[];
}

const JSON_STEP = /(?:^|(?<=.)\.)([^.[\]]+)|\.?\[(?:(\d+)|"([^"]*)"|'([^']*)')\]/sy;
const XML_NAME = String.raw`(?:[^\s/@[\]=:*'"()]+:)?([^\s/@[\]=:*'"().\d-][^\s/@[\]=:*'"()]*)`;
const XML_STEP = new RegExp(
  String.raw`(?:^|(?<=.)/)(?:@${XML_NAME}$|${XML_NAME}(?:\[(?:([1-9]\d*)|@${XML_NAME}=(?:"([^"]*)"|'([^']*)'))\])?)`,
  "y",
);

function jsonStep([, key, index, quoted, singleQuoted]: RegExpExecArray): PathStep {
  return { name: (key ?? index ?? quoted ?? singleQuoted)! };
}

function xmlStep([, own, element, number, attribute, quoted, singleQuoted]: RegExpExecArray): PathStep {
  if (own !== undefined) return { name: `@${own}` };
  if (number !== undefined) return { name: element!, choice: Number(number) };
  if (attribute === undefined) return { name: element! };
  return { name: element!, choice: { attribute, value: (quoted ?? singleQuoted)! } };
}

/** Null for text that is no path. `.` has no steps: it is the record itself. */
export function parsePath(format: DocumentFormat, text: string): DocumentPath | null {
  const up = /^(?:\.\.\/)*/.exec(text)![0].length / 3;
  const rest = text.slice(3 * up);
  if (text === ".") return { up, steps: [] };
  const [pattern, stepOf] = format === "json" ? [JSON_STEP, jsonStep] : [XML_STEP, xmlStep];
  const steps: PathStep[] = [];
  for (pattern.lastIndex = 0; pattern.lastIndex < rest.length || steps.length === 0;) {
    const found = pattern.exec(rest);
    if (!found) return null;
    steps.push(stepOf(found));
  }
  return { up, steps };
}

/** The steps from the top of a document to its records. JSON with no path has its records at the top. */
export function recordSteps(format: DocumentFormat, path: string | undefined): PathStep[] | null {
  if (path === undefined) return [];
  const parsed = parsePath(format, path.replace(format === "xml" ? /^\// : /^\$\./, ""));
  const isOfElements = format === "json" || !parsed?.steps.at(-1)?.name.startsWith("@");
  return parsed?.up === 0 && isOfElements ? parsed.steps : null;
}

/** The path that `parsePath` reads as these names. */
export function pathText(format: DocumentFormat, names: string[]): string {
  if (format === "xml") return names.join("/");
  const inBrackets = (name: string) => (name.includes('"') ? `['${name}']` : `["${name}"]`);
  return names.map((name, at) => (/^[^.[\]]+$/.test(name) ? `${at > 0 ? "." : ""}${name}` : inBrackets(name))).join("");
}
