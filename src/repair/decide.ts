// What an admin decides about files that have not loaded. All of it needs the `load` lock.
import { transaction } from "../control/control.js";
import { recordDecision } from "../control/decisions.js";
import { filesWithStatus, otherShares, selectFiles, type FileRecord } from "../control/files.js";
import { findingsOf, NO_FINDINGS, saveFindings } from "../control/findings.js";
import type { Home } from "../home/home.js";
import { connectToRead } from "../intake/home-target.js";
import { MOST_CRASHES } from "../intake/neighbours.js";
import { setStatus } from "../intake/places.js";
import { feedKey } from "../intake/queue.js";
import type { Specs } from "../spec/entity-spec.js";
import { UsageError } from "../values/errors.js";
import type { Feed } from "../values/feed.js";
import { isWaivable, WAIVABLE_CODES, type ProblemCode } from "../values/problem.js";
import { slotInWords } from "../values/slot.js";
import { loadOfFile } from "../warehouse/loads.js";
import type { Decider } from "./named.js";
import { checkAtHand, checkUnchanged } from "./needed-files.js";

export type Verdict = "retry" | "approve" | "discard";

function waivable(home: Home, { id }: FileRecord): ProblemCode[] {
  const { problems, groups } = findingsOf(home, id);
  return WAIVABLE_CODES.filter((waived) =>
    [...problems, ...groups].some((each) => each.code === waived && isWaivable(each)),
  );
}

/** Why this cannot be decided about a file, or null if it can. */
export function whyNot(home: Home, verdict: Verdict, record: FileRecord): string | null {
  const { id, status } = record;
  if (status === "arriving") return "is still in its inbox. Wait until it is taken, or remove it from there";
  if (verdict === "approve") {
    if (status !== "quarantined") return `is ${status}, and only a quarantined file can be approved`;
    if (waivable(home, record).length > 0) return null;
    return `has no problem that approve waives (${WAIVABLE_CODES.join(", ")}). "gateway show ${id}" says what to do`;
  }
  if (verdict === "retry") {
    const isWhole = status === "loaded" && findingsOf(home, id).problems.every(({ code }) => code === "unusual");
    return isWhole ? "has loaded with no rejected rows, so there is nothing to try again" : null;
  }
  if (status === "loaded") return "has loaded. To take it out again, rewind its feed";
  return ["quarantined", "held", "rewound"].includes(status) ? null : `is ${status}, so there is nothing to give up`;
}

/** What `--all` stands for. An entity alone stands for all of its sources. */
export function allFor(home: Home, verdict: Verdict, feed: Feed | null): FileRecord[] {
  const ofFeed = ({ entity, source }: FileRecord) =>
    !feed || (entity === feed.entity && (feed.source === null || source === feed.source));
  const quarantined = selectFiles(home, "WHERE status = 'quarantined'");
  const files = verdict === "retry" ? [...quarantined, ...setAside(home), ...rewoundToRetry(home)] : quarantined;
  return files.filter((file) => ofFeed(file) && whyNot(home, verdict, file) === null).sort((a, b) => a.id - b.id);
}

const setAside = (home: Home) => selectFiles(home, "WHERE status = 'held' AND crashes >= ?", MOST_CRASHES);

const placeOf = (file: FileRecord) => `${feedKey(file)} ${slotInWords(file)}`;

/** The rewound files whose dates have not loaded again since. Of several for one date, the last to have loaded. */
export function pendingRewoundFiles(home: Home): FileRecord[] {
  const passed = `SELECT 1 FROM files AS later WHERE later.status = 'loaded'
    AND later.entity = files.entity AND later.source IS files.source
    AND later.date >= files.date AND (later.date > files.date OR coalesce(later.sequence >= files.sequence, true))`;
  const rewound = selectFiles(
    home,
    `WHERE status = 'rewound' AND path IS NOT NULL AND NOT EXISTS (${passed}) ORDER BY loadId`,
  );
  return [...new Map(rewound.map((file) => [placeOf(file), file])).values()];
}

/** Those of them that should load again. Where the date has a held file, that is the correction. */
export function rewoundToRetry(home: Home): FileRecord[] {
  const rewound = pendingRewoundFiles(home);
  const held = new Set(rewound.length > 0 ? filesWithStatus(home, "held").map(placeOf) : []);
  return rewound.filter((file) => !held.has(placeOf(file)));
}

/**
 * Decides about all of the files or none, with their other shares, and returns the ids of them all. Those that are to be
 * judged again become held.
 */
export async function decideFiles(home: Home, specs: Specs, verdict: Verdict, named: FileRecord[], by: Decider) {
  const shares = named.flatMap((record) => [record, ...otherShares(home, record)]);
  const records = [...new Map(shares.map((record) => [record.id, record])).values()];
  for (const record of records) {
    if (verdict === "discard") await checkNotLoaded(home, record);
    else checkAtHand(home, record);
    if (verdict === "retry" && record.status === "rewound") await checkUnchanged(home, specs, record);
  }
  transaction(home, () => {
    for (const record of records) {
      recordDecision(home, { ...by, action: verdict, subject: record.name, fileId: record.id });
      if (verdict === "discard") {
        setStatus(home, record, "discarded", { reason: null, crashes: 0, replay: null });
        continue;
      }
      const waived = [...new Set([...record.waived, ...(verdict === "approve" ? waivable(home, record) : [])])];
      saveFindings(home, record.id, NO_FINDINGS);
      setStatus(home, record, "held", { waived, counts: null, reason: null, crashes: 0 });
    }
  });
  return records.map(({ id }) => id);
}

/** A held file may have committed just before a crash or a lost connection. */
async function checkNotLoaded(home: Home, { id, name, key, status, crashes, reason }: FileRecord): Promise<void> {
  if (status !== "held" || (crashes === 0 && reason === null)) return;
  const load = await connectToRead(home)
    .then((db) => loadOfFile(db, key).finally(() => db.close()))
    // Files wait while the target is down, and one that no crash has touched can be given up meanwhile.
    .catch((error: unknown) => (crashes > 0 && crashes < MOST_CRASHES ? Promise.reject(error) : null));
  if (load) throw new UsageError(`File ${id}, ${name}, has loaded after all. "gateway retry ${id}" records that.`);
}
