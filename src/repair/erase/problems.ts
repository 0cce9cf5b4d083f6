// Takes erased values out of what is kept of a file's problems: its rejects in the target, and its findings in the home.
import { isDeepStrictEqual } from "node:util";
import sql from "sql-template-tag";
import { transaction } from "../../control/control.js";
import { queueReceipts } from "../../control/receipt-outbox.js";
import { pinLines, type Pin } from "../../control/erasures.js";
import { updateFile, type FileRecord } from "../../control/files.js";
import { findingsOf, saveFindings } from "../../control/findings.js";
import { writeJournal } from "../../control/journal.js";
import type { Database } from "../../db/database.js";
import { cutLine, isFixedWidth } from "../../format/text/fixed-width.js";
import type { Home } from "../../home/home.js";
import { withoutExamples } from "../../judge/unusual/finding.js";
import type { EntitySpec } from "../../spec/entity-spec.js";
import { erasedWith, keysOf, ownRules, type ErasureRule } from "../../spec/erased-cells.js";
import { sqlName } from "../../spec/sql-name.js";
import { ERASED_MESSAGE, mentionsAny, textOfProblem } from "../../values/erasure.js";
import { inItsPart } from "../../values/part-lines.js";
import { problem, type Problem, type ProblemCode } from "../../values/problem.js";
import { thresholds } from "../../values/thresholds.js";
import type { Load } from "../../warehouse/loads.js";
import { REJECTS } from "../../warehouse/own-tables.js";
import { partsOf } from "../../warehouse/parts.js";

/** Returns the same problem, or one without what it said of erased values. */
export type Scrub = (problem: Problem) => Problem;

/** `isErased` knows the lines of erased keys, in a file that could be read. Any other record is searched for the keys. */
export function scrubber(spec: EntitySpec, rules: ErasureRule[], isErased?: (problem: Problem) => boolean): Scrub {
  const own = ownRules(rules);
  const [ownKeys, lookedUpKeys] = [keysOf(own), keysOf(rules.filter((rule) => !own.includes(rule)))];
  const erased = erasedWith(spec, rules);

  function mayQuote({ code, column, message }: Problem): boolean {
    if (code === "bad-value") return erased.columns.includes(sqlName(column ?? ""));
    if (code === "no-parent") return erased.lookups.length > 0;
    const check = spec.checks.find(({ name }) => message.includes(`The check ${name} `));
    return !check || erased.checks.includes(check.name);
  }

  return (given) => {
    if (given.code === "unusual") return { ...given, message: withoutExamples(given.message) };
    const cut = given.record !== undefined && isFixedWidth(spec) ? cutLine(given.record, spec.columns) : [];
    const text = [textOfProblem(given), ...cut].join("\n");
    const quiet = mayQuote(given) ? { ...given, message: ERASED_MESSAGE, value: null } : given;
    if (isErased?.(given) || (!(isErased && given.line !== null) && mentionsAny(text, ownKeys))) {
      const { record: _, fields: __, ...rest } = quiet;
      return rest;
    }
    // A row that looked an erased key up has nothing personal in its own record.
    const isOfLookup = given.code === "bad-value" || given.code === "check-failed";
    return isOfLookup && mentionsAny(text, lookedUpKeys) ? quiet : given;
  };
}

/** A row that was rejected for what is now erased stays rejected. This may be done twice. */
export async function scrubRejects(home: Home, db: Database, load: Load, scrub: Scrub): Promise<void> {
  if (load.counts.rejected + load.warned === 0) return;
  const { dialect } = db;
  const parts = await partsOf(db, load);
  const statement = sql`select "line", code, column_name, "level", message, record
    from ${dialect.table(REJECTS.table)} where load_id = ${load.id}`;
  const [unquoted, unrecorded, pins] = [new Set<number>(), new Set<number>(), [] as Pin[]];
  for await (const { rows } of db.stream(statement)) {
    for (const [text, code, column = null, level, message, record] of rows) {
      const line = Number(text);
      const stored = problem(code as ProblemCode, message!, { line, column, record: record ?? undefined });
      const scrubbed = scrub(inItsPart(parts, stored));
      if (scrubbed.record !== stored.record) unrecorded.add(line);
      if (scrubbed.message === stored.message) continue;
      unquoted.add(line);
      if (level === "reject") pins.push({ fileKey: load.fileKey, line, code: stored.code, column });
    }
  }
  pinLines(home, pins);
  // The records go last, since it may be only they that tell whose a line is.
  for (const [lines, set] of [
    [unquoted, sql`message = ${ERASED_MESSAGE}`],
    [unrecorded, sql`record = null`],
  ] as const) {
    const rows = [...lines].map((line) => [line]);
    for (let at = 0; at < rows.length; at += thresholds.versionsClosed) {
      const given = dialect.rows([{ name: "erased", type: "integer" }], rows.slice(at, at + thresholds.versionsClosed));
      await db.execute(
        dialect.updateFrom(REJECTS.table, set, given, sql`t.load_id = ${load.id} and t."line" = s.erased`),
      );
    }
  }
}

/** Its report and its receipt quote the findings, so they are written again. */
export function scrubFindings(home: Home, record: FileRecord, scrub: Scrub): void {
  const findings = findingsOf(home, record.id);
  const problems = findings.problems.map(scrub);
  if (isDeepStrictEqual(problems, findings.problems)) return;
  const groups = findings.groups.map(({ hint: _, ...group }) => group);
  // In a file with no row of names, its first record may have been taken for one.
  const hasNames = problems.every((each, at) => each.code !== "columns-mismatch" || each === findings.problems[at]);
  transaction(home, () => {
    saveFindings(home, record.id, { ...findings, problems, groups, columns: hasNames ? findings.columns : null });
    if (record.status === "quarantined") updateFile(home, record, { movingFrom: record.movingFrom ?? record.path });
    queueReceipts(home, record);
    writeJournal(home, { wiping: true });
  });
}
