// Alerts that follow from what the home has recorded. They are worked out afresh on each pass, so a crash loses none.
import { createHash } from "node:crypto";
import type { NewAlert } from "../control/alerts.js";
import { storedCredentials } from "../control/credentials.js";
import { otherShares, selectFiles, type FileRecord } from "../control/files.js";
import { findingsOf, IS_INNOCENT_SHARE } from "../control/findings.js";
import { storedTokens } from "../control/tokens.js";
import { IS_FLAWED } from "../control/unusual-files.js";
import type { Home } from "../home/home.js";
import type { Specs } from "../spec/entity-spec.js";
import type { IsoDate } from "../values/column-type.js";
import { addDays } from "../values/dates.js";
import { feedName } from "../values/feed.js";
import { slotInWords } from "../values/slot.js";
import { number, plural } from "../values/words.js";
import { withoutValues } from "./without-values.js";

const EXPIRY_WARNING_DAYS = 14;
const HOLIDAY_WARNING_DAYS = 10;

const unraised = (kind: NewAlert["kind"]) =>
  `NOT EXISTS (SELECT 1 FROM alerts WHERE kind = '${kind}' AND cause = files.key)`;

/** `isToldOf` picks out the held files whose wait has an alert of its own. */
export function fileAlerts(home: Home, specs: Specs, now: Date, isToldOf: (held: FileRecord) => boolean): NewAlert[] {
  const withFindings = (test: string) =>
    selectFiles(home, `WHERE id IN (SELECT fileId FROM file_findings) AND ${test} ORDER BY id`);
  const wasQuarantined = "EXISTS (SELECT 1 FROM file_history WHERE fileId = files.id AND status = 'quarantined')";
  // A corrected file may replace a bad one within the same pass.
  const quarantined = withFindings(
    `+status IN ('quarantined', 'replaced') AND ${unraised("quarantined")} AND ${wasQuarantined} AND NOT ${IS_INNOCENT_SHARE}`,
  );
  const flawed = withFindings(`+status = 'loaded' AND ${unraised("rejected")} AND ${IS_FLAWED}`);
  const longAgo = new Date(now.getTime() - home.settings.alerts.heldFor).toISOString();
  const held = selectFiles(home, `WHERE status = 'held' AND changedAt <= ? AND ${unraised("held")}`, longAgo);

  function alertOf(kind: NewAlert["kind"], file: FileRecord, what: string): NewAlert {
    const { id, key, name, entity, source, manifest } = file;
    // In a file without a manifest, what was taken for an entity may be somebody's data.
    const isFeed = entity !== null && (specs.entities.has(entity) || manifest?.hash);
    const feed = isFeed ? feedName({ entity, source }) : "no known feed";
    const about = [feed, isFeed && slotInWords(file), `file ${id}`].filter(Boolean).join(", ");
    const text = `${name} (${about}) ${what}${codesOf(home, file)}. See: gateway show ${id}`;
    return { kind, cause: key, subject: feed, text, fileId: id };
  }
  const withShares = (file: FileRecord) => {
    const others = otherShares(home, file).map(({ entity }) => entity);
    return others.length > 0 ? `, with its share${others.length > 1 ? "s" : ""} for ${others.join(", ")}` : "";
  };
  const flaws = ({ counts }: FileRecord) => (counts?.rejected ? plural(counts.rejected, "rejected row") : "warnings");
  return [
    ...quarantined.map((file) => alertOf("quarantined", file, `was quarantined${withShares(file)}`)),
    ...flawed.map((file) => alertOf("rejected", file, `loaded with ${flaws(file)}`)),
    ...held
      .filter((file) => !isToldOf(file))
      .map((file) => alertOf("held", file, `has been held since ${file.changedAt.slice(0, 16).replace("T", " ")} UTC`)),
  ];
}

function codesOf(home: Home, { id }: FileRecord): string {
  const { problems, groups } = findingsOf(home, id);
  const ungrouped = problems.filter(({ code }) => !groups.some((group) => group.code === code));
  const counts = new Map<string, number>();
  for (const { code, count } of [...ungrouped.map(({ code }) => ({ code, count: 1 })), ...groups]) {
    counts.set(code, (counts.get(code) ?? 0) + count);
  }
  const parts = [...new Set(problems.flatMap(({ file }) => file ?? []))];
  const where = parts.length > 0 ? `, in ${parts[0]}${parts.length > 1 ? " and others" : ""}` : "";
  const codes = [...counts].map(([code, count]) => `${code} (${number(count)})`);
  return codes.length > 0 ? `: ${codes.join(", ")}${where}` : "";
}

/** Null while a credential's last day is far off, or it has none. */
export function expiryOf(expires: IsoDate | null, today: IsoDate): "expiring" | "expired" | null {
  if (expires === null || expires > addDays(today, EXPIRY_WARNING_DAYS)) return null;
  return expires < today ? "expired" : "expiring";
}

export function credentialAlerts(home: Home, today: IsoDate): NewAlert[] {
  return storedCredentials(home).flatMap(({ name, kind, setAt, expires, refusedAt }) => {
    const alerts: NewAlert[] = [];
    const set = `gateway creds set ${name}`;
    const mend = kind === "secret" ? `Give its new password with: ${set}` : `Give its new key with: ${set} --file KEY`;
    if (refusedAt !== null) {
      const text = `The credential "${name}" was refused, and is not being tried again. ${mend}`;
      alerts.push({ kind: "credential-refused", subject: name, cause: `${name} ${setAt} ${refusedAt}`, text });
    }
    const expiry = expiryOf(expires, today);
    if (expiry !== null) {
      // A PGP key holds its own date.
      const option = kind.startsWith("pgp") ? "" : " --expires DATE";
      const text = `The credential "${name}" ${expiry === "expired" ? "expired" : "expires"} on ${expires}. ${mend}${option}`;
      alerts.push({ kind: "credential-expires", subject: name, cause: `${name} ${expires}`, text });
    }
    return alerts;
  });
}

/** One for each token of the API that has expired, or soon will. */
export function tokenAlerts(home: Home, today: IsoDate): NewAlert[] {
  return storedTokens(home).flatMap(({ name, role, entities, expires }) => {
    const expiry = expiryOf(expires, today);
    if (expiry === null) return [];
    const add = `gateway tokens add NEW_NAME --role ${role}${entities ? ` --entities ${entities.join(",")}` : ""}`;
    const text =
      `The token "${name}" ${expiry === "expired" ? "expired" : "expires"} on ${expires}. ` +
      `Give its holder a new one from "${add}", and then run: gateway tokens revoke ${name}`;
    return [{ kind: "token-expires", subject: name, cause: `${name} ${expires}`, text }];
  });
}

export function holidayAlerts(home: Home, today: IsoDate): NewAlert[] {
  return [...home.settings.calendars.values()].flatMap(({ name, holidays }) => {
    const last = holidays.at(-1);
    if (last === undefined || last >= addDays(today, HOLIDAY_WARNING_DAYS)) return [];
    const text =
      `The holiday list of the calendar "${name}" ends on ${last}. ` +
      "Add the coming holidays to gateway.yaml, or files and runs will be expected on them.";
    return [{ kind: "holidays", subject: name, cause: `${name} ${last}`, text }];
  });
}

/** A refused credential has an alert of its own. */
export function faultAlerts(subject: string, messages: string[]): NewAlert[] {
  return messages
    .filter((message) => !/The credential "[^"]*" was refused/.test(message))
    .map((message) => {
      const text = withoutValues(message);
      // Temporary names differ from one try to the next, though the cause is the same.
      const cause = createHash("sha256")
        .update(text.replace(/[\da-f-]{16,}/g, ""))
        .digest("hex");
      return { kind: "fault", subject, cause, text: `A fault is holding the gateway up: ${text}` };
    });
}
