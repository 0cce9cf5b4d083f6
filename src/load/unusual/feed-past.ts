// What a feed held and did before the load in hand. Each part is read only when it is first asked for.
import type { Cell, Database } from "../../db/database.js";
import type { Row } from "../../judge/unusual/sample.js";
import { LOADS_TO_STOP } from "../../judge/unusual/finding.js";
import { seasonsOf } from "../../judge/unusual/seasons.js";
import { givesSameRows } from "../../spec/spec-change.js";
import { canonicalText, fromStored } from "../../values/canonical.js";
import { addDays } from "../../values/dates.js";
import type { Profile } from "../../values/profile.js";
import { readVersions, type Key } from "../../warehouse/keys.js";
import { specDigestOf, specOfLoad } from "../../warehouse/loads.js";
import { pastLoads, readProfiles, type PastLoad } from "../../warehouse/profiles.js";
import { sampleVersions } from "../../warehouse/sample-versions.js";
import { readShape } from "../../warehouse/shape.js";
import type { AcceptedLoad, History } from "../history.js";

/** Eight weeks of daily files, or four of ten a day. */
const RECENT_LOADS = { single: 60, sequenced: 300 };
/** Over a year of daily files. */
const LONG_LOADS = 400;
/** Of a week or a season in which a feed had many files a day. */
const MOST_IN_A_SPAN = 300;
const KEYS_A_STATEMENT = 2000;

function once<Result>(read: () => Promise<Result>): () => Promise<Result> {
  let result: Promise<Result> | undefined;
  return () => (result ??= read());
}

export type FeedPast = ReturnType<typeof feedPast>;

export function feedPast({ db, keptOf }: History, { spec, load, previous }: AcceptedLoad) {
  // A replay's scratch database lacks the values, profiles and specs of the loads that its repair keeps.
  const kept = keptOf?.(load) ?? null;
  const isKept = (loadId: number) => kept !== null && loadId <= kept.load.id;
  const shapeIn = async (holder: Database) => (await readShape(holder, "ods", spec.entity))!.spec;
  const rowOf = (cells: Cell[]): Row =>
    spec.columns.map((column, at) => canonicalText(column, fromStored(column, cells[at]!)));

  /** The current row of each key, or null. */
  async function rowsOf(keys: Key[]): Promise<(Row | null)[]> {
    const wanted = { sources: load.source === null ? null : [load.source], reads: spec.columns };
    const own = { ...wanted, parent: await shapeIn(db), at: "latest", withLineage: true } as const;
    const rows: (Row | null)[] = keys.map(() => null);
    for (let first = 0; first < keys.length; first += KEYS_A_STATEMENT) {
      const hollow: number[] = [];
      for (const [place, , , ...cells] of await readVersions(db, own, keys.slice(first, first + KEYS_A_STATEMENT))) {
        if (isKept(Number(cells[spec.columns.length]))) hollow.push(first + Number(place));
        else rows[first + Number(place)] = rowOf(cells);
      }
      if (!kept || hollow.length === 0) continue;
      const before = { ...wanted, parent: await shapeIn(kept.db), at: { date: kept.load.date } };
      const hollowKeys = hollow.map((place) => keys[place]!);
      for (const [place, , , ...cells] of await readVersions(kept.db, before, hollowKeys))
        rows[hollow[Number(place)]!] = rowOf(cells);
    }
    return rows;
  }

  async function someRows(wanted: number): Promise<Row[]> {
    const { db: holder, load: last } = kept ?? { db, load: previous };
    if (!last || last.currentRows === 0) return [];
    return (await sampleVersions(holder, await shapeIn(holder), spec.columns, last, wanted)).map(rowOf);
  }

  const isUnderThisSpec = new Map<string, boolean>();

  /** Those of the loads that ran under a spec that reads files as this one does. */
  async function profilesOf(loads: PastLoad[]): Promise<Profile[]> {
    for (const each of loads) {
      if (isUnderThisSpec.has(each.specDigest)) continue;
      const isSame = each.specDigest === specDigestOf(spec);
      const then = isSame ? null : await specOfLoad(isKept(each.id) ? kept!.db : db, each);
      isUnderThisSpec.set(each.specDigest, isSame || (then !== null && givesSameRows(then, spec)));
    }
    const ids = [...new Set(loads.filter(({ specDigest }) => isUnderThisSpec.get(specDigest)).map(({ id }) => id))];
    const own = ids.filter((id) => !isKept(id));
    const found = [...(await readProfiles(db, own)), ...(kept ? await readProfiles(kept.db, ids.filter(isKept)) : [])];
    return found.map(([, profile]) => profile);
  }

  const recentLoads = once(() => pastLoads(db, load, RECENT_LOADS[spec.sequence ? "sequenced" : "single"]));
  const lastLoads = async () => (await recentLoads()).slice(-LOADS_TO_STOP);

  /** The last loads, all those of the last week, and those at this time of earlier months and years. */
  async function comparableLoads(): Promise<PastLoad[]> {
    const loads = await lastLoads();
    for (const span of [{ from: addDays(load.date, -7), to: load.date }, ...seasonsOf(load.date)])
      loads.push(...(await pastLoads(db, load, MOST_IN_A_SPAN, span)));
    return loads;
  }

  return {
    rowsOf,
    someRows,
    recentLoads,
    longLoads: once(() => pastLoads(db, load, LONG_LOADS * (spec.sequence ? 10 : 1))),
    lastProfiles: once(async () => profilesOf(await lastLoads())),
    comparableProfiles: once(async () => profilesOf(await comparableLoads())),
  };
}
