import { setImmediate as yieldToEventLoop } from "node:timers/promises";
import { signingKeyOf } from "../../creds/keyring.js";
import type { ResultBatch } from "../../db/database.js";
import { writeExtract } from "../../format/write.js";
import type { Connection, ExtractStep } from "../../spec/jobs/job-spec.js";
import { feedName } from "../../values/feed.js";
import { withSession } from "../sources/session.js";
import { boundStatements, firstRow, statementsFor } from "../sources/statements.js";
import { StepFailure } from "../step-failure.js";
import { checkedAgainst } from "./control-totals.js";
import { destinationOf } from "./destination.js";
import { spelt } from "./spell-rows.js";
import { headingOf, type Task } from "./task.js";

/** The file is handed in before the source commits, so a procedure that marks its rows as sent never loses any. */
export function runExtract(task: Task, step: ExtractStep, connection: Connection): Promise<number> {
  const { home, dates } = task;
  const feed = { entity: step.feed.entity, source: connection.site?.source ?? step.feed.source };
  const spec = step.to === undefined ? task.specs.entities.get(feed.entity) : undefined;
  const signingKey = spec?.signedBy === undefined ? undefined : signingKeyOf(home, spec.signedBy);

  return withSession(home, connection, { purpose: "rows", timeLimit: step.timeLimit }, async (session) => {
    const [statement] = await statementsFor(session, connection, step.command, dates);
    const { control: query } = step;
    const control = query ? await firstRow(session, boundStatements(connection, query, dates)[0]!) : null;

    const batches = session.stream(statement!)[Symbol.asyncIterator]();
    try {
      const first: ResultBatch = (await batches.next()).value;
      const names = first.columns.map(({ name }) => name);
      if (names.length === 0) throw new StepFailure("The statement gave no set of rows, not even an empty one.");
      let rows = batchesFrom(first, batches);
      if (query) rows = checkedAgainst(control, { query, names, doubles: connection.engine === "sqlite" }, rows);

      const destination = step.to && destinationOf(task, step.to, feed.source);
      const out = destination?.out ?? task.scratch;
      const heading = headingOf(task, feed);
      // A range that loads here needs a date that the feed has not reached. A receiver is told what the file covers.
      if (step.to !== undefined && heading.from === dates.from) heading.date = dates.to;
      const { count } = await writeExtract(out, heading, names, spelt(spec, rows), {
        spec,
        signingKey,
      });
      if (destination) await destination.send(out);
      else await task.handIn(out, `${feedName(feed)}-${dates.date.replaceAll("-", "")}.txt`);
      return count;
    } finally {
      await batches.return?.();
    }
  });
}

/** Asks for each batch before the last is written, so that the server and the gateway work at the same time. */
async function* batchesFrom(first: ResultBatch, rest: AsyncIterator<ResultBatch>): AsyncIterable<ResultBatch> {
  for (let current: IteratorResult<ResultBatch> = { value: first }; !current.done;) {
    const next = rest.next();
    // If the writer fails first, nobody waits for this.
    next.catch(() => {});
    // Lets the request leave before this thread gets busy.
    await yieldToEventLoop();
    yield current.value;
    current = await next;
  }
}
