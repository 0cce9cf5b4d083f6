// The gate in front of a run.
import type { Run } from "../control/job-runs.js";
import { withReader } from "../intake/home-target.js";
import { parentBehind } from "../load/order.js";
import type { JobSpec } from "../spec/jobs/job-spec.js";
import type { IsoDate } from "../values/column-type.js";
import { addDays } from "../values/dates.js";
import type { Feed } from "../values/feed.js";
import { readPositions } from "../warehouse/positions.js";
import type { JobContext } from "./context.js";
import { withSession } from "./sources/session.js";
import { boundStatements, firstRow } from "./sources/statements.js";

const TIME_LIMIT_MS = 300_000;
/** So that `select count(*) …` and `select exists (…)` work as gates too. */
const NO = /^(0(\.0*)?|false|f|no|n)$/i;

/** Null once it is ready. The reason holds no data values. */
export async function whyNotReady(
  context: JobContext,
  { ready }: JobSpec,
  run: Run,
  from: IsoDate,
): Promise<string | null> {
  const behind = ready.loaded.length > 0 ? await feedsBehind(context, ready.loaded, run.date) : [];
  if (behind.length > 0) return `${[...new Set(behind)].join(", ")} has not loaded for ${run.date}.`;
  if (!ready.query) return null;

  const { connection, sql } = ready.query;
  const [statement] = boundStatements(connection, sql, { date: run.date, from, to: run.to, until: addDays(run.to, 1) });
  const use = { purpose: "rows", rollsBack: true, timeLimit: TIME_LIMIT_MS } as const;
  const row = await withSession(context.home, connection, use, (session) => firstRow(session, statement!));
  const isReady = row !== null && (row.cells.length > 1 || !NO.test(row.cells[0] ?? "no"));
  return isReady ? null : `The readiness query on ${connection.name} says no.`;
}

/** By the rule that holds a file for the entities that it looks up. */
async function feedsBehind({ home, specs }: JobContext, feeds: Feed[], date: IsoDate): Promise<string[]> {
  const positions = await withReader(home, async (db) => (db ? readPositions(db) : []));
  return feeds.flatMap(({ entity, source }) => {
    const own = positions.filter((position) => position.entity === entity);
    return parentBehind({ source, date }, specs.entities.get(entity)!, own)?.value ?? [];
  });
}
