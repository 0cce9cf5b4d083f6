// Credentials are read afresh at each use, so a new password needs no restart.
import { unescape } from "node:querystring";
import { recordRefusal, storeCredential, storedCredential } from "../control/credentials.js";
import type { CredentialKind, StoredCredential } from "../control/credentials.js";
import type { Home } from "../home/home.js";
import { withLock } from "../home/locks.js";
import type { IsoDate } from "../values/column-type.js";
import { isLoginRefused, UsageError } from "../values/errors.js";
import { seal, unseal } from "./cipher.js";
import { hideSecret, safeMessage } from "./redact.js";

export interface Credential {
  /** Empty for a signing key or a token. */
  user: string;
  /** Empty for an SSH key. */
  secret: string;
  /** Only a login that says `takesSshKey` is given one. */
  sshKey?: SshKey;
}

export interface SshKey {
  privateKey: string;
  passphrase?: string;
}

export const KIND_IN_WORDS: Record<CredentialKind, string> = {
  secret: "a password or other secret",
  "ssh-key": "an SSH key",
  "pgp-private": "a private PGP key",
  "pgp-public": "a public PGP key",
};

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

export function checkNotRefused(home: Home, name: string): void {
  const stored = knownCredential(home, name);
  if (stored.refusal !== null) throw new CredentialRefused(stored.name, stored.refusal);
}

const setCommand = (name: string, kind: CredentialKind) =>
  `gateway creds set ${name}${kind === "secret" ? "" : " --file KEY"}`;

const unsealed = ({ name, sealed, kind }: StoredCredential) => unseal(name, sealed, setCommand(name, kind));

/** A key must never be sent to a server in a password's place. */
function checkKind({ name, kind }: StoredCredential, wanted: CredentialKind[]): void {
  if (wanted.includes(kind)) return;
  const needed = wanted.map((each) => KIND_IN_WORDS[each]).join(", or ");
  const mend = setCommand(name, wanted[0]!);
  throw new UsageError(
    `The credential "${name}" is ${KIND_IN_WORDS[kind]}, and ${needed} is needed. Name another, or run: ${mend}`,
  );
}

function opened(stored: StoredCredential, takesSshKey = false): Credential {
  checkKind(stored, takesSshKey ? ["secret", "ssh-key"] : ["secret"]);
  const { user, kind } = stored;
  const secret = unsealed(stored);
  if (kind === "secret") {
    hideSecret(secret, user);
    return { user, secret };
  }
  const sshKey = JSON.parse(secret) as SshKey;
  hideSecret(sshKey.passphrase ?? "");
  return { user, secret: "", sshKey };
}

/** Throws unless the credential is there and can be decrypted, whatever its kind. */
export function checkReadable(home: Home, name: string): void {
  unsealed(knownCredential(home, name));
}

/** The armoured keys of a credential. A private key holds its public one, so it serves for that too. */
export function pgpKeysOf(home: Home, name: string, kind: "pgp-private" | "pgp-public"): string {
  const stored = storedCredential(home, name);
  if (!stored) throw new UsageError(`There is no PGP key "${name}". Add it with: gateway creds set ${name} --file KEY`);
  if (stored.kind !== "pgp-private") checkKind(stored, [kind]);
  return unsealed(stored);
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

export interface CredentialDetails {
  user?: string;
  expires?: IsoDate;
  kind?: CredentialKind;
  fingerprints?: string[];
}

/** Without a `user`, the credential keeps the one it has. */
export function setCredential(home: Home, name: string, secret: string, details: CredentialDetails) {
  const before = storedCredential(home, name);
  const spelling = before?.name ?? name;
  storeCredential(home, {
    name: spelling,
    kind: details.kind ?? "secret",
    fingerprints: details.fingerprints?.join(" ") ?? "",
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
  { again = false, takesSshKey = false } = {},
): Promise<T> {
  return withLock(home, `login-${name.toLowerCase()}`, async () => {
    if (!again) checkNotRefused(home, name);
    const stored = knownCredential(home, name);
    try {
      const result = await use(opened(stored, takesSshKey));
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
