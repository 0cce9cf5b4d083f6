// Holds a file that may load against its feed's own past, and works out the profile that its load records.
import { fileFindings } from "../../judge/findings.js";
import { modeOf } from "../../judge/judge-file.js";
import { sampleOpenedRows } from "../../judge/sample-rows.js";
import { mayBeUnusual, unusualColumns } from "../../judge/unusual/columns.js";
import { LOADS_TO_STOP, LOADS_TO_WARN, problemOf, type Finding } from "../../judge/unusual/finding.js";
import { FEWEST_ROWS, measure, showsTraits, type Measured } from "../../judge/unusual/sample.js";
import { replacedKeys, unchangedFile, unusualRowCount, type Counted } from "../../judge/unusual/whole-file.js";
import type { Problem } from "../../values/problem.js";
import type { Profile } from "../../values/profile.js";
import type { LoadContext } from "../context.js";
import type { Delivery, Outcome } from "../delivery.js";
import type { AcceptedLoad, History } from "../history.js";
import type { JudgedLoad } from "../judge-load.js";
import { feedPast, type FeedPast } from "./feed-past.js";
import { orphanFindings } from "./orphans.js";

/** The most rows and cells of a sample. Every load takes the first. The others are taken only to confirm a finding. */
const SAMPLES = {
  profile: { rows: 128, cells: 12_000 },
  confirming: { rows: 20_000, cells: 250_000 },
  stored: { rows: 2000, cells: 100_000 },
};
const FEWEST_SAMPLED = 40;
const MOST_COLUMNS_TOLD = 10;

interface Subject extends AcceptedLoad {
  history: History;
  past: FeedPast;
}

/** Adds what is unusual to the outcome. The load either gains its profile, or is no longer accepted. */
export async function reviewLoad(
  history: History,
  delivery: Delivery,
  judged: JudgedLoad,
  context: LoadContext,
): Promise<JudgedLoad> {
  const { accepted } = judged;
  if (!accepted || accepted.spec.unusual === "ignore") return judged;
  const subject = { ...accepted, history, past: feedPast(history, accepted) };
  const measured = await measureSample(subject, SAMPLES.profile);
  // An approval, or having loaded once, answers every such question for good.
  const isAsked = accepted.previous && !delivery.extract.hasLoadedBefore && !delivery.waived.includes("unusual");
  // A repair's file has its place in the past, where today's rows of other entities have no bearing on it.
  const orphans = isAsked && !history.isScratch ? await orphanFindings(history.db, accepted, context.specs) : [];
  const profile: Profile = { ...measured.profile, ...(orphans.length > 0 && { leftOrphans: true }) };
  const findings = [
    ...(isAsked ? [...(await columnFindings(subject, measured)), ...(await countFindings(subject, delivery))] : []),
    ...(orphans.length > 0 && (await oftenLeavesOrphans(subject)) ? [] : orphans),
  ];

  const stops = findings.some(({ isDamage }) => isDamage) && (await mayStop(subject));
  const problems = findings.map((finding) => problemOf(finding, stops && finding.isDamage));
  const outcome = withProblems(judged.outcome, problems);
  if (stops) return { ...judged, outcome: { ...outcome, status: "quarantined", loadId: null }, accepted: null };
  const warnings = findings.map((finding) => problemOf({ ...finding, examples: [] }, false));
  return { ...judged, outcome, accepted: { ...accepted, profile: { profile, warnings } } };
}

/** Problems of the whole file come before those of rows. */
export function withProblems(outcome: Outcome, problems: Problem[]): Outcome {
  const { groups } = fileFindings(problems);
  return { ...outcome, problems: [...problems, ...outcome.problems], groups: [...groups, ...outcome.groups] };
}

async function mayStop({ spec, past }: Subject): Promise<boolean> {
  return spec.unusual !== "warn" && (await past.lastProfiles()).length >= LOADS_TO_STOP;
}

/** A parent loads before its dependants, so where both drop a key on one day it is always left for a moment. */
async function oftenLeavesOrphans({ past }: Subject): Promise<boolean> {
  return (await past.lastProfiles()).filter(({ leftOrphans }) => leftOrphans).length >= LOADS_TO_WARN;
}

function sizeOf({ spec }: Subject, { rows, cells }: typeof SAMPLES.profile): number {
  return Math.max(FEWEST_SAMPLED, Math.min(rows, Math.floor(cells / spec.columns.length)));
}

async function measureSample(subject: Subject, size: typeof SAMPLES.profile): Promise<Measured> {
  const { history, spec, load, changes, past } = subject;
  const { date, counts } = load;
  const wanted = counts.updated > 0 || showsTraits(counts) ? sizeOf(subject, size) : 0;
  const rows = sampleOpenedRows(changes, wanted, history.db.dialect.rowFormat, spec.columns);
  const keyPlaces = spec.key.map((name) => spec.columns.findIndex(({ sqlName }) => sqlName === name));
  const earlier = counts.updated > 0 ? await past.rowsOf(rows.map((row) => keyPlaces.map((at) => row[at]!))) : [];
  return measure({ spec, date, counts, rows: rows.map((now, at) => ({ now, was: earlier[at] ?? null })) });
}

/** Each look costs more than the last, and is taken only if something still seems unusual. */
async function columnFindings(subject: Subject, measured: Measured): Promise<Finding[]> {
  const { past, previous, changes, load } = subject;
  if (!mayBeUnusual(measured.profile)) return [];
  const last = { profiles: await past.lastProfiles(), date: previous!.date, stored: null };
  if (unusualColumns(measured, last).length === 0) return [];

  const comparable = { ...last, profiles: await past.comparableProfiles() };
  if (unusualColumns(measured, comparable).length === 0) return [];

  const closer = measured.rows.length < changes.opened ? await measureSample(subject, SAMPLES.confirming) : measured;
  if (unusualColumns(closer, comparable).length === 0) return [];

  const stored = load.counts.unchanged > 0 ? await past.someRows(sizeOf(subject, SAMPLES.stored)) : null;
  return unusualColumns(closer, { ...comparable, stored }).slice(0, MOST_COLUMNS_TOLD);
}

async function countFindings(
  { spec, load, previous, past }: Subject,
  { extract, waived }: Delivery,
): Promise<Finding[]> {
  const { from, date, counts } = load;
  if (Math.max(counts.received, previous!.counts.received) < FEWEST_ROWS) return [];
  // A full file among deltas, or the changes of several days, cannot be compared with a day's.
  const isOfOneDay = (each: Pick<Counted, "from" | "date">) => spec.mode === "snapshot" || each.from === each.date;
  const isComparable = modeOf(extract) === spec.mode && isOfOneDay({ from, date }) && !waived.includes("mass-delete");
  const findingsAmong = (loads: Counted[]) =>
    [
      unchangedFile(date, counts, loads),
      isComparable && unusualRowCount(date, counts, loads.filter(isOfOneDay)),
      isComparable && replacedKeys(counts, loads),
    ].flatMap((finding) => finding || []);
  return findingsAmong(await past.recentLoads()).length === 0 ? [] : findingsAmong(await past.longLoads());
}
