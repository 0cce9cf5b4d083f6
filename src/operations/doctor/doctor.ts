// Checks everything that a home leans on, and says how to mend what is wrong.
import { randomUUID } from "node:crypto";
import { readdirSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { isAbsolute, join, relative } from "node:path";
import pLimit from "p-limit";
import { credentialAlerts, holidayAlerts } from "../../alerts/from-records.js";
import { sendOn } from "../../alerts/send.js";
import { channelsOf, outboxOf } from "../../control/alerts.js";
import { storedCredentials } from "../../control/credentials.js";
import { keyFile } from "../../creds/cipher.js";
import { checkReadable } from "../../creds/store.js";
import { converterOf } from "../../format/convert/convert.js";
import { todayIn } from "../../home/clock.js";
import type { Home } from "../../home/home.js";
import { distinct, faultOf, inboxError, specFaults, type Fault } from "../../intake/fault.js";
import { withReader } from "../../intake/home-target.js";
import type { Specs } from "../../spec/entity-spec.js";
import { localInboxes } from "../../spec/inbox-settings.js";
import { UsageError } from "../../values/errors.js";
import { plural } from "../../values/words.js";
import { inspectOwnTables, inspectTables } from "../../warehouse/inspect.js";
import { jobsOf } from "../jobs/find.js";
import { status } from "../status.js";
import { eventWarnings, notifyWarnings } from "./audiences.js";
import { calendarWarnings } from "./calendars.js";
import { deliveryWarnings } from "./deliveries.js";
import { loginsOf, type Login } from "./logins.js";
import { pgpChecks, pgpWarnings } from "./pgp.js";
import { folderChecks } from "./stores.js";
import { inspectTokens } from "./tokens.js";

export interface Finding {
  check: string;
  status: "ok" | "warning" | "failed";
  /** For a failure: whether a setting is wrong, or the surroundings are. */
  kind: Fault["kind"] | null;
  message: string;
}

const LOW_SPACE_BYTES = 2 ** 30;
const LOGINS_AT_ONCE = 8;

const ok = (check: string, message: string): Finding => ({ check, status: "ok", kind: null, message });
const warning = (check: string, message: string): Finding => ({ check, status: "warning", kind: null, message });
const failed = (check: string, fault: Fault): Finding => ({ check, status: "failed", ...fault });
const okUnless = (check: string, faults: Fault[], message: string) =>
  faults.length > 0 ? faults.map((fault) => failed(check, fault)) : [ok(check, message)];

async function tried(check: string, work: () => unknown, message: string, advice = ""): Promise<Finding> {
  try {
    await work();
    return ok(check, message);
  } catch (error) {
    const fault = faultOf(error);
    const saysHow = fault.kind === "usage" || fault.message.includes("gateway ");
    return failed(check, {
      ...fault,
      message: saysHow ? fault.message : `${fault.message.replace(/\.$/, "")}. ${advice}`.trim(),
    });
  }
}

/** A refused credential is reported, never tried. With `sendTest`, each channel is sent a message. */
export async function doctor(home: Home, { sendTest = false } = {}): Promise<Finding[]> {
  const found = jobsOf(home);
  const { specs } = found;
  const today = todayIn(home);
  const logins = loginsOf(home, found).filter(({ name }) => name !== "target");
  return [
    ...okUnless("specs", specFaults(specs), `${plural(specs.entities.size, "spec")} can be read.`),
    ...okUnless("jobs", specFaults(found), `${plural(found.jobs.size, "job")} can be read.`),
    ...holidayAlerts(home, today).map(({ text }) => warning("calendars", text)),
    ...calendarWarnings(specs, found.jobs.values(), today).map((text) => warning("calendars", text)),
    ...deliveryWarnings(specs, home.settings.inboxes, today).map((text) => warning("names", text)),
    ...(await checkFolders(home)),
    ...(await checkConverters(home, specs)),
    ...(await checkTarget(home, specs)),
    ...(await checkCredentials(home, specs, today)),
    ...(await Promise.all(pgpChecks(home, found).map(({ name, check, shows }) => tried(name, check, shows)))),
    ...pgpWarnings(home, specs).map((text) => warning("PGP keys", text)),
    ...checkTokens(home, specs, today),
    ...(await checkServers(home, specs, logins)),
    ...(await checkAlerts(home, sendTest)),
    ...notifyWarnings(home, specs).map((text) => warning("alerts", text)),
    ...eventWarnings(home).map((text) => warning("events", text)),
  ];
}

async function checkFolders({ folders, settings }: Home): Promise<Finding[]> {
  const findings: Finding[] = [];
  const write = (folder: string) => {
    const probe = join(folder, `.gateway-${randomUUID()}.tmp`);
    writeFileSync(probe, "");
    rmSync(probe);
  };
  for (const name of ["data", "archive", "quarantine"] as const) {
    const advice = "Let the gateway's user write there, and see that the disk is not full.";
    findings.push(await tried(`folder ${name}`, () => write(folders[name]), "It can be written to.", advice));
    const { bavail, bsize } = statfsSync(folders[name]);
    const free = `Only ${Math.round((bavail * bsize) / 2 ** 20)} MiB are free. Make room, or run: gateway prune --before DATE`;
    if (bavail * bsize < LOW_SPACE_BYTES) findings.push(warning(`folder ${name}`, free));
  }
  for (const { path } of localInboxes(settings.inboxes)) {
    try {
      readdirSync(path);
      findings.push(ok("inbox", `${path} can be read.`));
    } catch (error) {
      findings.push(failed("inbox", faultOf(inboxError(path, error))));
    }
  }
  return findings;
}

function checkConverters(home: Home, { entities }: Specs): Promise<Finding[]> {
  const users = new Map(
    [...entities.values()].flatMap((spec) => (spec.convert ? [[spec.convert, spec] as const] : [])),
  );
  return Promise.all(
    [...users].map(([name, spec]) =>
      tried(`converter ${name}`, () => converterOf(spec, home), "Its program is there."),
    ),
  );
}

/** Whatever `status` finds beyond the specs and inboxes is the target's. */
async function checkTarget(home: Home, specs: Specs): Promise<Finding[]> {
  const { faults, fromTarget } = await status(
    { ...home, settings: { ...home.settings, inboxes: [] } },
    { ...specs, broken: [] },
  );
  const advice = fromTarget
    ? ""
    : " Check that the server is up, the target in gateway.yaml, and its account's rights.";
  const advised = faults.map((fault) =>
    fault.kind === "usage" ? fault : { ...fault, message: fault.message + advice },
  );
  const reached = okUnless("target", advised, "It answers, and holds all that this home has loaded.");
  return fromTarget ? [...reached, ...(await checkTables(home, specs))] : reached;
}

async function checkTables(home: Home, specs: Specs): Promise<Finding[]> {
  const faults: Fault[] = [];
  const note = (error: unknown) => void faults.push(faultOf(error));
  await withReader(home, async (db) => {
    if (!db) return;
    await inspectOwnTables(db).catch(note);
    for (const spec of specs.entities.values())
      for (const area of ["ods", "imp"] as const) await inspectTables(db, area, spec).catch(note);
  }).catch(note);
  return okUnless("tables", distinct(faults), "Those that have been made fit their specs.");
}

async function checkCredentials(home: Home, specs: Specs, today: string): Promise<Finding[]> {
  const stored = storedCredentials(home).map(({ name }) => name);
  const signing = [...specs.entities.values()].flatMap(({ signedBy }) => signedBy ?? []);
  const alerts = credentialAlerts(home, today);
  const findings: Finding[] = [];
  for (const name of new Set([...stored, ...signing])) {
    const check = `credential ${name}`;
    const readable = await tried(check, () => checkReadable(home, name), "It can be read.");
    const own = alerts.filter(({ subject }) => subject === name);
    if (readable.status !== "ok" || own.length === 0) findings.push(readable);
    for (const { kind, text: message } of own) {
      findings.push(
        kind === "credential-refused" ? failed(check, { kind: "surroundings", message }) : warning(check, message),
      );
    }
  }
  const key = relative(home.dir, keyFile());
  if (stored.length > 0 && !key.startsWith("..") && !isAbsolute(key)) {
    findings.push(
      warning(
        "key",
        `${keyFile()} is inside the home, so a copy of the home gives every secret away. Move it, and set GATEWAY_KEY_FILE.`,
      ),
    );
  }
  return findings;
}

function checkTokens(home: Home, specs: Specs, today: string): Finding[] {
  return inspectTokens(home, specs, today).flatMap(({ name, purpose, warnings }) =>
    warnings.length > 0 ? warnings.map((text) => warning(`token ${name}`, text)) : ok(`token ${name}`, purpose),
  );
}

/** A connection that fails is told of once, and not again for each of its folders. */
async function checkServers(home: Home, specs: Specs, logins: Login[]): Promise<Finding[]> {
  const limit = pLimit(LOGINS_AT_ONCE);
  const ofLogins = await limit.map(logins, checkLogin);
  const down = ofLogins.filter(({ status }) => status !== "ok").map(({ check }) => check);
  const folders = folderChecks(home, specs).filter(({ connection }) => !down.includes(`connection ${connection}`));
  const ofFolders = await limit.map(folders, ({ name, work, passed, advice }) => tried(name, work, passed, advice));
  return [...ofLogins, ...ofFolders];
}

function checkLogin({ name, check }: Login): Promise<Finding> {
  return tried(name, () => check(false), "It answers.", "Check that it is up, and that its address is right.");
}

async function checkAlerts(home: Home, sendTest: boolean): Promise<Finding[]> {
  const channels = channelsOf(home);
  if (channels.length === 0)
    return [warning("alerts", "Nobody is told when something goes wrong. Add alerts: to gateway.yaml.")];
  const findings = outboxOf(home).map(({ channel, unsent, error }) =>
    warning(`alerts ${channel}`, `${plural(unsent, "alert")} not yet sent. ${error ?? ""}`.trim()),
  );
  const message = {
    subject: "[gateway] A test",
    text: `A test from "gateway doctor" in ${home.dir}. Alerts reach you.`,
    alerts: [],
  };
  for (const channel of sendTest ? channels : []) {
    const advice = `Check alerts.${channel} in gateway.yaml.`;
    const send = async () => {
      const missed = await sendOn(home, channel, message);
      if (missed.length > 0) throw new UsageError(missed.map(({ text }) => text).join("\n"));
    };
    findings.push(await tried(`alerts ${channel}`, send, "A test message was accepted.", advice));
  }
  return findings;
}
