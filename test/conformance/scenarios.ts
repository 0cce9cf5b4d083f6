// Entities and files for the model, and their spelling for the gateway. Few keys and values, so that they come back.
import fc from "fast-check";
import { stamped } from "../support/home.js";
import type { Entity, File, Row } from "./model.js";

export interface Scenario {
  entity: Entity;
  /** Above 15, decimals take another way into every target. */
  precision: number;
  /** The files that each pass finds. */
  waves: File[][];
}

const DAYS = 5;
const CODES = ["a", "A", "ä", "007", "7", 'q"\\%'];

export const dateOf = (day: number | null) => (day === null ? null : `2024-03-0${day}`);

const rarely = <T, U>(usual: fc.Arbitrary<T>, rare: fc.Arbitrary<U>, odds: number) =>
  fc.oneof({ arbitrary: usual, weight: odds }, { arbitrary: rare, weight: 1 });

export const entities: fc.Arbitrary<Entity> = fc
  .record({
    kind: fc.constantFrom("snapshot", "delta", "append", "keyless"),
    sources: fc.constantFrom(null, ["NORTH", "SOUTH"]),
    duplicates: fc.constantFrom("refuse", "last"),
    maxRejects: fc.constantFrom(9, 2, 0),
    import: fc.constantFrom("all", "changes"),
  })
  .map(({ kind, ...rest }) => ({ ...rest, mode: kind === "keyless" ? "append" : kind, keyed: kind !== "keyless" }));

export function rowsOf({ mode }: Entity): fc.Arbitrary<Row[]> {
  const kept = fc.record({
    code: rarely(fc.constantFrom(...CODES), fc.constant(null), 60),
    name: rarely(fc.constant("Ada"), fc.constantFrom("ada", null), 3),
    amount: rarely(fc.constantFrom(150, 150, 0, null), fc.constant("bad" as const), 15),
    deletes: fc.constant(false),
  });
  const deletion = fc.constantFrom(...CODES).map((code) => ({ code, name: null, amount: null, deletes: true }));
  const row = mode === "delta" ? rarely(kept, deletion, 3) : kept;
  return rarely(
    fc.uniqueArray(row, { selector: ({ code }) => code, maxLength: 6 }),
    fc.array(row, { maxLength: 7 }),
    3,
  );
}

/** The same values may be spelt two ways, which is no change. */
export function bodyOf(rows: Row[], terse: boolean): string {
  const amountOf = ({ amount }: Row) =>
    typeof amount !== "number" ? amount : terse ? amount / 100 : (amount / 100).toFixed(2);
  const lines = rows.map((row) => [row.code, row.name, amountOf(row), row.deletes ? "D" : "U"].join("|"));
  return ["CODE|NAME|AMOUNT|ACTION", ...lines].join("\n");
}

/** A file for each day of each feed, then second files and resends, in any order and cut into passes anywhere. */
function wavesOf(entity: Entity): fc.Arbitrary<File[][]> {
  const slots = (entity.sources ?? [null]).flatMap((source) =>
    Array.from({ length: DAYS }, (_, i) => ({ source, day: i + 1 })),
  );
  const content = fc.tuple(rowsOf(entity), fc.boolean()).map(([rows, terse]) => ({ rows, body: bodyOf(rows, terse) }));
  const timing = fc.record({
    delay: rarely(fc.nat(2), fc.nat(8), 3),
    endsPass: rarely(fc.constant(false), fc.constant(true), 3),
  });
  const slot = fc.nat(slots.length - 1);
  const extra = fc.record({
    at: slot,
    copyOf: fc.option(fc.oneof(fc.constant("itself" as const), slot), { freq: 2 }),
    content,
    timing,
  });
  return fc
    .tuple(
      fc.tuple(...slots.map(() => fc.record({ content, timing }))),
      fc.array(extra, { maxLength: slots.length, size: "max" }),
    )
    .map(([firsts, extras]) => {
      const sent = [
        ...firsts.map((first, at) => ({ ...slots[at], ...first.content, ...first.timing })),
        ...extras.map(({ at, copyOf, content, timing }) => ({
          ...slots[at],
          ...(copyOf === null ? content : firsts[copyOf === "itself" ? at : copyOf].content),
          ...timing,
        })),
      ].sort((a, b) => a.day + a.delay - (b.day + b.delay));
      const waves: File[][] = [[]];
      sent.forEach(({ source, day, rows, body, endsPass }, i) => {
        waves.at(-1)!.push({ name: `file${i}.txt`, source, day, rows, body });
        if (endsPass && i + 1 < sent.length) waves.push([]);
      });
      return waves;
    });
}

export const scenarios: fc.Arbitrary<Scenario> = entities.chain((entity) =>
  fc.record({ entity: fc.constant(entity), precision: fc.constantFrom(15, 22), waves: wavesOf(entity) }),
);

export function specOf(name: string, { entity, precision }: Scenario): string {
  const { mode, keyed, sources, duplicates, maxRejects } = entity;
  return JSON.stringify({
    entity: name,
    mode,
    start: dateOf(1),
    due: "never",
    maxRejects,
    import: entity.import,
    ...(keyed && { key: ["CODE"], duplicates }),
    ...(sources && { sources }),
    ...(mode === "delta" && { deleteWhen: "ACTION = 'D'" }),
    columns: {
      CODE: { type: "text", required: true },
      NAME: "text",
      AMOUNT: { type: "decimal", scale: 2, precision },
      ACTION: "text",
    },
  });
}

export function extractOf(name: string, { source, day, body }: File): string {
  return stamped(source ? `${name}@${source}` : name, dateOf(day)!, body.split("\n"));
}
