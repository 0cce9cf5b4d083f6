// What an admin can do with credentials. No secret ever comes back out.
import { expiryOf } from "../alerts/from-records.js";
import { deleteCredential, recordRefusal, storedCredentials } from "../control/credentials.js";
import { recordDecision } from "../control/decisions.js";
import { safeMessage } from "../creds/redact.js";
import { credentialOf, CredentialRefused, knownCredential, setCredential } from "../creds/store.js";
import { todayIn } from "../home/clock.js";
import type { Home } from "../home/home.js";
import { isSafeName, SAFE_NAME } from "../spec/safe-name.js";
import type { IsoDate } from "../values/column-type.js";
import { DAY_MS } from "../values/dates.js";
import { UsageError } from "../values/errors.js";

export interface CredentialView {
  name: string;
  user: string | null;
  status: "ok" | "expiring" | "expired" | "refused";
  setAt: string;
  ageDays: number;
  expires: IsoDate | null;
  refusedAt: string | null;
}

export function listCredentials(home: Home): CredentialView[] {
  const today = todayIn(home);
  return storedCredentials(home).map(({ name, user, setAt, expires, refusedAt }) => {
    const status = refusedAt ? "refused" : (expiryOf(expires, today) ?? "ok");
    const ageDays = Math.floor((Date.now() - Date.parse(setAt)) / DAY_MS);
    return { name, user: user || null, status, setAt, ageDays, expires, refusedAt };
  });
}

export function findCredential(home: Home, name: string): CredentialView | undefined {
  return listCredentials(home).find((each) => each.name.toLowerCase() === name.toLowerCase());
}

export function saveCredential(
  home: Home,
  name: string,
  secret: string,
  details: { user?: string; expires?: IsoDate },
  who: string,
) {
  if (!isSafeName(name)) throw new UsageError(`A credential needs ${SAFE_NAME}.`);
  setCredential(home, name, secret, details);
  recordDecision(home, { who, action: "creds set", subject: name, fileId: null, reason: null });
  return findCredential(home, name)!;
}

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
  credentialOf(home, name);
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
