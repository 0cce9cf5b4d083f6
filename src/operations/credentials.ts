// What an admin can do with credentials. No secret ever comes back out.
import { expiryOf } from "../alerts/from-records.js";
import { wallClock } from "../calendar/clock.js";
import { deleteCredential, recordRefusal, storedCredentials, type CredentialKind } from "../control/credentials.js";
import { recordDecision } from "../control/decisions.js";
import { readKeyFile, type AskPassphrase } from "../creds/key-file.js";
import { safeMessage } from "../creds/redact.js";
import { checkReadable, CredentialRefused, KIND_IN_WORDS, knownCredential, setCredential } from "../creds/store.js";
import type { CredentialDetails } from "../creds/store.js";
import { todayIn } from "../home/clock.js";
import type { Home } from "../home/home.js";
import { isSafeName, SAFE_NAME } from "../spec/safe-name.js";
import type { IsoDate } from "../values/column-type.js";
import { DAY_MS } from "../values/dates.js";
import { UsageError } from "../values/errors.js";

export interface CredentialView {
  name: string;
  kind: CredentialKind;
  fingerprints: string[];
  user: string | null;
  status: "ok" | "expiring" | "expired" | "refused";
  setAt: string;
  ageDays: number;
  expires: IsoDate | null;
  refusedAt: string | null;
}

export function listCredentials(home: Home): CredentialView[] {
  const today = todayIn(home);
  return storedCredentials(home).map(({ name, kind, fingerprints: all, user, setAt, expires, refusedAt }) => {
    const status = refusedAt ? "refused" : (expiryOf(expires, today) ?? "ok");
    const ageDays = Math.floor((Date.now() - Date.parse(setAt)) / DAY_MS);
    const fingerprints = all.split(" ").filter(Boolean);
    return { name, kind, fingerprints, user: user || null, status, setAt, ageDays, expires, refusedAt };
  });
}

export function findCredential(home: Home, name: string): CredentialView | undefined {
  return listCredentials(home).find((each) => each.name.toLowerCase() === name.toLowerCase());
}

export function saveCredential(home: Home, name: string, secret: string, details: CredentialDetails, who: string) {
  if (!isSafeName(name)) throw new UsageError(`A credential needs ${SAFE_NAME}.`);
  setCredential(home, name, secret, details);
  recordDecision(home, { who, action: "creds set", subject: name, fileId: null, reason: null });
  return findCredential(home, name)!;
}

/** A PGP key says itself when it expires. */
export async function saveKey(
  home: Home,
  name: string,
  { file, user, expires }: { file: string } & Pick<CredentialDetails, "user" | "expires">,
  askPassphrase: AskPassphrase,
  who: string,
) {
  const { secret, expiresAt, kind, fingerprints } = await readKeyFile(file, askPassphrase);
  const ownExpiry = expiresAt ? wallClock(expiresAt, home.settings.timezone).date : undefined;
  const first = [expires, ownExpiry].sort()[0];
  return saveCredential(home, name, secret, { kind, fingerprints, user, expires: first }, who);
}

export const kindInWords = ({ kind }: CredentialView): string => KIND_IN_WORDS[kind];

export function removeCredential(home: Home, name: string, who: string): void {
  deleteCredential(home, knownCredential(home, name).name);
  recordDecision(home, { who, action: "creds remove", subject: name, fileId: null, reason: null });
}

export interface CredentialTest {
  name: string;
  /** `unused` can be read, but no server is signed in to with it. */
  result: "accepted" | "refused" | "unreachable" | "unused";
  message: string;
}

/** Signs in once, even with a credential that has been refused. Of many servers, the first that answers decides. */
export async function testCredential(home: Home, typed: string): Promise<CredentialTest> {
  const stored = knownCredential(home, typed);
  const { name } = stored;
  checkReadable(home, name);
  const [{ loginsOf }, { jobsOf }] = await Promise.all([import("./doctor/logins.js"), import("./jobs/find.js")]);
  let unreachable: string | undefined;
  for (const login of loginsOf(home, jobsOf(home)).filter(({ creds }) => creds?.toLowerCase() === name.toLowerCase())) {
    try {
      await login.check(true);
      return { name, result: "accepted", message: `The ${login.name} accepts the credential "${name}".` };
    } catch (error) {
      if (error instanceof CredentialRefused && error.credential === name)
        return { name, result: "refused", message: error.message };
      unreachable ??= `The ${login.name} could not be asked: ${safeMessage(error)}`;
    }
  }
  if (unreachable) return { name, result: "unreachable", message: unreachable };
  recordRefusal(home, stored, null);
  return {
    name,
    result: "unused",
    message: `"${name}" can be read. No setting or job signs in with it, so no server was asked.`,
  };
}
