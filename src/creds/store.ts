// Credentials are read afresh at each use, so a new password needs no restart.
import { unescape } from "node:querystring";
import { recordRefusal, storeCredential, storedCredential, type StoredCredential } from "../control/credentials.js";
import type { Home } from "../home/home.js";
import { withLock } from "../home/locks.js";
import type { IsoDate } from "../values/column-type.js";
import { isLoginRefused, UsageError } from "../values/errors.js";
import { seal, unseal } from "./cipher.js";
import { hideSecret, safeMessage } from "./redact.js";

export interface Credential {
  /** Empty for a signing key or a token. */
  user: string;
  secret: string;
}

/** The credential was refused, now or before, and will not be sent again until an admin acts. */
export class CredentialRefused extends Error {
  readonly credential: string;

  constructor(name: string, refusal: string) {
    super(
      `The credential "${name}" was refused and will not be tried again, since retries lock accounts. ${refusal} ` +
        `Run "gateway creds set ${name}" with the new password, or "gateway creds test ${name}" to try it once more.`,
    );
    this.credential = name;
  }
}

export function knownCredential(home: Home, name: string): StoredCredential {
  const stored = storedCredential(home, name);
  if (stored) return stored;
  throw new UsageError(`There is no credential "${name}". Add it with: gateway creds set ${name} --user USER`);
}

function opened({ name, user, sealed }: StoredCredential): Credential {
  const secret = unseal(name, sealed);
  hideSecret(secret, user);
  return { user, secret };
}

/** The login that is written into a URL, if one is. */
export function loginIn({ username, password }: URL): Credential | null {
  if (!username) return null;
  const login = { user: unescape(username), secret: unescape(password) };
  hideSecret(login.secret, login.user);
  return login;
}

/** For a secret that no server can refuse, such as a signing key. A login goes through `withCredential`. */
export function credentialOf(home: Home, name: string): Credential {
  return opened(knownCredential(home, name));
}

/** Without a `user`, the credential keeps the one it has. */
export function setCredential(home: Home, name: string, secret: string, details: { user?: string; expires?: IsoDate }) {
  const before = storedCredential(home, name);
  const spelling = before?.name ?? name;
  storeCredential(home, {
    name: spelling,
    user: details.user ?? before?.user ?? "",
    sealed: seal(spelling, secret),
    setAt: new Date().toISOString(),
    expires: details.expires ?? null,
    refusedAt: null,
    refusal: null,
  });
}

/**
 * `use` signs in and returns, leaving the work for afterwards: the logins of one credential take turns, across
 * processes too, so that a changed password fails exactly once. It throws `LoginRefused` to say that it was refused.
 * With `again`, a credential that was refused is tried once more, and success lifts the refusal.
 */
export function withCredential<T>(
  home: Home,
  name: string,
  use: (credential: Credential) => Promise<T>,
  { again = false } = {},
): Promise<T> {
  return withLock(home, `login-${name.toLowerCase()}`, async () => {
    const stored = knownCredential(home, name);
    if (stored.refusal !== null && !again) throw new CredentialRefused(stored.name, stored.refusal);
    try {
      const result = await use(opened(stored));
      if (stored.refusal !== null) recordRefusal(home, stored, null);
      return result;
    } catch (error) {
      if (!isLoginRefused(error)) throw error;
      const refusal = safeMessage(error);
      recordRefusal(home, stored, refusal);
      throw new CredentialRefused(stored.name, refusal);
    }
  });
}
