// The keys that a file deletes although other entities' rows still refer to them.
import type { Cell, Database } from "../../db/database.js";
import { sharersOf } from "../../format/delivery/shares.js";
import { versionBatches } from "../../judge/diff/version-list.js";
import { MOST_EXAMPLES, shown, type Finding } from "../../judge/unusual/finding.js";
import { sum } from "../../judge/unusual/statistics.js";
import {
  feedsOfSpec,
  findColumn,
  keyColumns,
  valueColumns,
  type EntitySpec,
  type LookupSpec,
  type NamedColumn,
  type Specs,
} from "../../spec/entity-spec.js";
import { canonicalText, fromStored } from "../../values/canonical.js";
import { compareText } from "../../values/compare.js";
import type { Feed } from "../../values/feed.js";
import { number, plural } from "../../values/words.js";
import { ofSource } from "../../warehouse/layout.js";
import { ofLoads } from "../../warehouse/lines.js";
import { pastLoads } from "../../warehouse/profiles.js";
import { countReferrers, keysOfVersions } from "../../warehouse/referrers.js";
import { readShape } from "../../warehouse/shape.js";
import type { AcceptedLoad } from "../history.js";
import { sourcesSeen } from "../order.js";

/** Of a larger deletion, only this many keys are looked for. */
const MOST_KEYS = 20_000;
/** An `append` entity's table grows for ever, and its old rows refer to the keys of their own time. */
const APPENDED_LOADS = 30;

interface Referrer {
  child: EntitySpec;
  lookup: LookupSpec;
  feeds: Feed[];
}

const canonical = (columns: NamedColumn[], cells: Cell[]) =>
  columns.map((column, at) => canonicalText(column, fromStored(column, cells[at]!)));

/** A finding for each entity that is left with such rows. */
export async function orphanFindings(db: Database, accepted: AcceptedLoad, specs: Specs): Promise<Finding[]> {
  const { spec, load, changes } = accepted;
  const referrers = load.counts.deleted > 0 ? referrersOf(accepted, specs) : [];
  if (referrers.length === 0) return [];
  const shape = (await readShape(db, "ods", spec.entity))!.spec;
  const key = keyColumns(spec);
  const [versions = []] = versionBatches(changes.deleted, MOST_KEYS);
  const deleted = (await keysOfVersions(db, shape, versions)).map((cells) => canonical(key, cells) as string[]);

  const findings: Finding[] = [];
  for (const referrer of referrers) {
    const found = [...(await referredTo(db, referrer, deleted))].sort(([a], [b]) => compareText(a, b));
    if (found.length === 0) continue;
    const { entity } = referrer.child;
    const keys = `${versions.length < load.counts.deleted ? "at least " : ""}${plural(found.length, "key")}`;
    const rows = sum(found.map(([, count]) => count));
    const keyInWords = (values: string[]) => key.map(({ name }, at) => `${name} ${shown(values[at]!)}`).join(", ");
    findings.push({
      column: null,
      cause: `deletes keys that ${entity} refers to`,
      sentence: `The file deletes ${keys} that ${number(rows)} ${rows === 1 ? "row" : "rows"} of ${entity} still ${rows === 1 ? "refers" : "refer"} to.`,
      examples: found.slice(0, MOST_EXAMPLES).map(([id]) => keyInWords(JSON.parse(id) as string[])),
      isDamage: false,
    });
  }
  return findings;
}

/** Left out are lookups that may miss or that only some rows make, and entities that this same file brings up to date. */
function referrersOf({ spec, load }: AcceptedLoad, specs: Specs): Referrer[] {
  const inFile = [spec, ...sharersOf(load.file, specs)].map(({ entity }) => entity);
  const seesOnlyThis = ({ source }: Feed) =>
    (sourcesSeen(spec, source) ?? [null]).every((seen) => seen === load.source);
  return [...specs.entities.values()]
    .filter(({ entity }) => !inFile.includes(entity))
    .flatMap((child) =>
      child.lookups
        .filter(({ entity, missing, when }) => entity === spec.entity && missing !== "allow" && when === undefined)
        .map((lookup) => ({ child, lookup, feeds: feedsOfSpec(child).filter(seesOnlyThis) })),
    );
}

/** How many rows refer to each of these keys, by the key as JSON. */
async function referredTo(db: Database, { child, lookup, feeds }: Referrer, keys: string[][]) {
  const counts = new Map<string, number>();
  const shape = (await readShape(db, "ods", child.entity))?.spec;
  const columns = lookup.on.flatMap(({ ours }) => (shape && findColumn(valueColumns(shape), ours)) ?? []);
  // Its tables may not have followed its spec yet.
  const fits = lookup.on.every(({ theirs }, at) => columns[at]?.type === theirs.type);
  if (!shape || !fits || !shape.sources !== !child.sources) return counts;

  const wanted = new Set(keys.map((key) => JSON.stringify(key)));
  const firsts = [...new Set(keys.map(([first]) => first!))].filter((first) => canHold(columns[0]!, first));
  for (const feed of firsts.length > 0 ? feeds : []) {
    const loads = (await pastLoads(db, feed, APPENDED_LOADS)).map(({ id }) => ({ id, source: feed.source }));
    if (loads.length === 0) continue;
    const where = shape.mode === "append" ? ofLoads(db.dialect, loads) : ofSource(feed.source);
    for (const cells of await countReferrers(db, shape, columns, firsts, where)) {
      const id = JSON.stringify(canonical(columns, cells));
      if (wanted.has(id)) counts.set(id, (counts.get(id) ?? 0) + Number(cells.at(-1)));
    }
  }
  return counts;
}

/** A key may come from a wider column, and a server refuses a value that is too large for its type. */
function canHold({ type, length = Infinity, precision, scale }: NamedColumn, value: string): boolean {
  if (type === "text") return [...value].length <= length;
  return type !== "decimal" || value.replace(/^-?0?|\..*/g, "").length <= precision! - scale!;
}
