// The places in a document that a spec asks about, as a tree.
import { type DocumentFormat, parsePath, type PathStep, recordSteps } from "../../spec/document-path.js";
import type { EntitySpec } from "../../spec/entity-spec.js";
import { looseName } from "../../spec/sql-name.js";
import type { Attributes } from "./syntax.js";

/** The part of a spec that says where a document's values lie. */
export type DocumentSpec = Pick<
  EntitySpec,
  "file" | "records" | "extraColumns" | "columns" | "ignored" | "derive" | "id"
>;

export interface Place {
  name: string;
  children: Map<string, Place>;
  /** The places that take only some of the elements of this name. */
  choices: { choice: NonNullable<PathStep["choice"]>; place: Place }[];
  /** The columns that take its value. */
  columns: number[];
  /** Of those, the one that has its name only loosely, or -1. */
  loose: number;
  /** Its depth on the path to the records, or -1 if it is off that path. */
  level: number;
  /** A record's own key that is no column of the spec. */
  isExtra: boolean;
}

export interface Places {
  /** From the top of the document, to the record. */
  path: Place[];
  /** For each column, the level in `path` within which it has one value. */
  levels: number[];
  /** The place of a record's own key, child or attribute. */
  inRecord(name: string): Place;
}

/** A key that a record has had, and the one that last followed it. */
interface Key {
  place: Place;
  next: Key | null;
}

const MOST_REMEMBERED = 10_000;
const LONGEST_REMEMBERED = 200;

function newPlace(name: string, level = -1): Place {
  return { name, children: new Map(), choices: [], columns: [], loose: -1, level, isExtra: false };
}

function childOf(parent: Place, { name, choice }: PathStep): Place {
  const named = parent.children.get(name) ?? newPlace(name);
  parent.children.set(name, named);
  if (choice === undefined) return named;
  const same = named.choices.find((other) => JSON.stringify(other.choice) === JSON.stringify(choice));
  if (!same) named.choices.push({ choice, place: newPlace(name) });
  return (same ?? named.choices.at(-1)!).place;
}

/** `number` counts the elements of this name in their parent, from 1. */
export function chosen({ choices }: Place, number: number, attributes: Attributes = {}): Place | null {
  const fits = ({ choice }: Place["choices"][number]) =>
    typeof choice === "number" ? choice === number : attributes[choice.attribute] === choice.value;
  return choices.find(fits)?.place ?? null;
}

/** A slice of a text keeps the whole of it in memory. */
export const copyOf = (text: string): string => JSON.parse(JSON.stringify(text)) as string;

/** A column with no path is found as in a row of names: by its name or an alias, exactly or else loosely. */
function recordKeys(format: DocumentFormat, record: Place, spec: DocumentSpec): Places["inRecord"] {
  const named = [...spec.columns.entries()].filter(([, { path }]) => path === undefined);
  const spellings = named.flatMap(([index, { name, aliases }]) =>
    [name, ...aliases].map((each) => [each, index] as const),
  );
  const exact = new Map(spellings.map(([name, index]) => [name.normalize("NFC"), index]));
  const loose = new Map(spellings.map(([name, index]) => [looseName(name), index]));
  // The entity's own export brings its id and derived columns too. They are worked out again, not read.
  const computed = new Set([...spec.derive, ...(spec.id ? [spec.id] : [])].map(({ name }) => name));
  const ignored = spec.ignored?.flatMap(({ name, aliases }) => [name, ...aliases]) ?? [];
  const remembered = new Map<string, Key>();

  function find(name: string): Place {
    const bare = (format === "xml" ? name.replace(/^@/, "") : name).normalize("NFC");
    const onPaths = record.children.get(name);
    const exactly = exact.get(name) ?? exact.get(bare);
    const column = exactly ?? (ignored.includes(bare) ? undefined : loose.get(looseName(bare)));
    const isKnown = computed.has(name) || ignored.some((each) => looseName(each) === looseName(bare));
    const place = onPaths ?? newPlace(name);
    if (column === undefined) return { ...place, isExtra: !onPaths && !isKnown };
    return { ...place, columns: [...place.columns, column], loose: exactly === undefined ? column : -1 };
  }

  // Records mostly have their keys in one order, and comparing a name is quicker than hashing it.
  let last: Key = { place: record, next: null };
  return (name) => {
    if (last.next?.place.name === name) return (last = last.next).place;
    let key = remembered.get(name);
    if (!key) {
      key = { place: find(copyOf(name)), next: null };
      if (remembered.size >= MOST_REMEMBERED || name.length >= LONGEST_REMEMBERED) return key.place;
      remembered.set(key.place.name, key);
    }
    return (last = last.next = key).place;
  };
}

export function placesOf(format: DocumentFormat, spec: DocumentSpec): Places {
  const path = [newPlace("", 0)];
  for (const step of recordSteps(format, spec.records?.path)!)
    path.push(Object.assign(childOf(path.at(-1)!, step), { level: path.length }));
  const levels = spec.columns.map((column, index) => {
    if (column.path === undefined) return path.length - 1;
    const { up, steps } = parsePath(format, column.path)!;
    let place = path.at(-1 - up)!;
    let { level } = place;
    for (const step of steps) level = Math.max(level, (place = childOf(place, step)).level);
    place.columns.push(index);
    return level;
  });
  return { path, levels, inRecord: recordKeys(format, path.at(-1)!, spec) };
}
