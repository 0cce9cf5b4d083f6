// Whether what raised an alert is over. It is read from the home's records each time, so a cause that returns shows again.
import { IS_UNFINISHED } from "./job-runs.js";

const fileIs = (test: string) => `EXISTS (SELECT 1 FROM files WHERE id = alerts.fileId AND ${test})`;
const credentialHas = (cause: string) => `EXISTS (SELECT 1 FROM credentials WHERE ${cause} = alerts.cause)`;

// The subject of a late or a gap alert is its feed, and its cause ends in the date, or the date and number.
const AT = "instr(alerts.subject || '@', '@')";
const OF_FEED = `entity = substr(alerts.subject, 1, ${AT} - 1) AND source IS nullif(substr(alerts.subject, ${AT} + 1), '')`;
const DATE = "substr(alerts.cause, -10)";

// The cause starts with the run's key or, where one refusal has failed many runs, with the job's name.
const RUN_IS_UNFINISHED = `EXISTS (SELECT 1 FROM job_runs WHERE job = alerts.subject AND ${IS_UNFINISHED}
  AND (instr(alerts.cause, key) = 1 OR (instr(alerts.cause, job || ' ') = 1 AND status = 'failed')))`;

const LASTS_WHILE = {
  quarantined: fileIs("status = 'quarantined'"),
  held: fileIs("status = 'held'"),
  // The cause is the key of the first file to have come.
  incomplete: `EXISTS (SELECT 1 FROM files WHERE key = alerts.cause
    AND (sighting ->> 'awaited' IS NOT NULL OR (status = 'held' AND contents IS NULL)))`,
  gap: `EXISTS (SELECT 1 FROM files JOIN file_findings ON file_findings.fileId = files.id WHERE status = 'held'
    AND ${OF_FEED} AND alerts.cause = alerts.subject || ' ' || (findings ->> '$.problems[0].awaited'))`,
  rejected: fileIs("status = 'loaded' AND EXISTS (SELECT 1 FROM file_findings WHERE fileId = files.id)"),
  late: `alerts.cause IS NOT NULL
    AND NOT EXISTS (SELECT 1 FROM files WHERE status = 'loaded' AND ${OF_FEED} AND date >= ${DATE})
    AND NOT EXISTS (SELECT 1 FROM skips WHERE ${OF_FEED} AND ${DATE} BETWEEN "from" AND "to")`,
  "job-failed": RUN_IS_UNFINISHED,
  "job-missed": RUN_IS_UNFINISHED,
  "job-never-ready": RUN_IS_UNFINISHED,
  "credential-refused": credentialHas("name || ' ' || setAt || ' ' || refusedAt"),
  "credential-expires": credentialHas("name || ' ' || expires"),
  "token-expires": "EXISTS (SELECT 1 FROM tokens WHERE name || ' ' || expires = alerts.cause)",
  stale: "alerts.cause IS NOT NULL",
  "changed-by-hand": "alerts.cause IS NOT NULL",
  fault: "alerts.cause IS NOT NULL",
};

/** A test of a row of `alerts`. Any other kind lasts until it is acknowledged. */
export const IS_OVER = `CASE alerts.kind ${Object.entries(LASTS_WHILE)
  .map(([kind, test]) => `WHEN '${kind}' THEN NOT (${test})`)
  .join(" ")} ELSE 0 END`;
