// From the outline of JSON or XML samples to the columns of their records.
import { type Branch, namesTo } from "../format/document/outline.js";
import { type DocumentFormat, parsePath, pathText } from "../spec/document-path.js";
import { sqlName } from "../spec/sql-name.js";
import { LONGEST_NAME, shortened } from "./file-name.js";

/** A value's place, from the record. */
interface Found {
  up: number;
  names: string[];
}

export interface DocumentColumns {
  /** `path` is left out where the name is enough. */
  columns: { name: string; path?: string }[];
  /** The paths of what a record may have several of, and of the values around the records that were not taken. */
  lists: string[];
  around: string[];
  /** Whether a record has a key of its own that no column asks about. */
  hasExtras: boolean;
}

/** `skipped` hears of what holds no one value. */
function* valuesUnder(branch: Branch, at: Found, skipped: Found[], until?: Branch): Generator<Found> {
  for (const child of branch.children.values()) {
    if (child === until) return;
    const found = { up: at.up, names: [...at.names, child.name] };
    if (child.repeats || (child.isNested && child.filled > 0)) skipped.push(found);
    if (child.repeats) continue;
    if (!child.isNested && (child.filled > 0 || child.children.size === 0)) yield found;
    yield* valuesUnder(child, found, skipped);
  }
}

const isInList = ({ repeats, parent }: Branch): boolean => repeats || (!!parent && isInList(parent));

/** What comes before the records, in each of the values that hold them. */
function* valuesAround(records: Branch): Generator<Found & { isTaken: boolean }> {
  for (let inner = records, up = 1; inner.parent; inner = inner.parent, up++) {
    for (const found of valuesUnder(inner.parent, { up, names: [] }, [], inner)) {
      // What differs between the records of one file belongs to them, and so does their parent's date, as a rule.
      const isAttribute = up === 1 && found.names.length === 1 && found.names[0]!.startsWith("@");
      yield { ...found, isTaken: isInList(inner.parent) || isAttribute };
    }
  }
}

/** As much of the end of its path as a table's name has room for. */
function nameFor(names: string[]): string {
  const words = names.map((name) => name.replace(/^@/, ""));
  while (words.length > 1 && Buffer.byteLength(sqlName(words.join("_"))) > LONGEST_NAME) words.shift();
  const name = words.join("_");
  if (/^\d*$/.test(sqlName(name))) return `column_${sqlName(name)}`.replace(/_$/, "");
  return Buffer.byteLength(sqlName(name)) > LONGEST_NAME ? shortened(name, LONGEST_NAME) : name;
}

export function documentColumns(format: DocumentFormat, records: Branch): DocumentColumns {
  const textOf = ({ up, names }: Found) => "../".repeat(up) + (pathText(format, names) || ".");
  const skipped: Found[] = [];
  const around = [...valuesAround(records)];
  const itself = records.filled > 0 && !records.isNested ? [{ up: 0, names: [] }] : [];
  const found = [
    ...around.filter(({ isTaken }) => isTaken).sort((a, b) => b.up - a.up),
    ...valuesUnder(records, { up: 0, names: [] }, skipped),
    ...itself,
  ].filter((each) => parsePath(format, textOf(each)));

  const ownKeys = [...records.children.keys()].map(sqlName);
  const isByName = ({ up, names: [key = "", ...more] }: Found) =>
    up === 0 &&
    more.length === 0 &&
    nameFor([key]) === (format === "xml" ? key.replace(/^@/, "") : key) &&
    ownKeys.indexOf(sqlName(key)) === ownKeys.lastIndexOf(sqlName(key));
  const taken = new Set(found.filter(isByName).map(({ names }) => sqlName(names[0]!)));
  const columns = found.map((each) => {
    if (isByName(each)) return { name: nameFor(each.names) };
    const holder = namesTo(records).at(-1 - each.up) ?? "value";
    const plain = nameFor(each.names.length > 0 ? each.names : [holder]);
    const wanted = each.up > 0 && taken.has(sqlName(plain)) ? nameFor([holder, ...each.names]) : plain;
    let name = wanted;
    for (let number = 2; taken.has(sqlName(name)); number++) name = `${wanted}_${number}`;
    taken.add(sqlName(name));
    return { name, path: textOf(each) };
  });
  const asked = new Set(found.flatMap(({ up, names }) => (up === 0 ? names.slice(0, 1) : [])));
  return {
    columns,
    lists: skipped.map(textOf),
    around: around.filter(({ isTaken }) => !isTaken).map(textOf),
    hasExtras: asked.size < records.children.size,
  };
}
