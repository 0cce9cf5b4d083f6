// Who may call the API. A token is shown once, and only its hash is kept.
import { createHash, randomBytes } from "node:crypto";
import { expiryOf } from "../alerts/from-records.js";
import { quickTransaction, transaction } from "../control/control.js";
import { recordDecision } from "../control/decisions.js";
import { deleteToken, storedTokens, storeToken, tokenNamed, tokenWithHash, updateToken } from "../control/tokens.js";
import type { StoredToken, TokenRole } from "../control/tokens.js";
import { todayIn } from "../home/clock.js";
import type { Home } from "../home/home.js";
import { specOf } from "../repair/plan.js";
import { readSpecs } from "../spec/read-specs.js";
import { isSafeName, SAFE_NAME } from "../spec/safe-name.js";
import type { IsoDate } from "../values/column-type.js";
import { UsageError } from "../values/errors.js";

export interface Token extends Omit<StoredToken, "id" | "hash"> {
  status: "ok" | "expiring" | "expired";
}

export interface TokenOptions {
  role: TokenRole;
  entities?: string[];
  expires?: IsoDate;
}

/** Lets a scanner of logs or repositories know a token for what it is. */
const PREFIX = "gateway_";

/** A token is 256 random bits, so it needs no salt and no slow hash. */
const hashOf = (secret: string) => createHash("sha256").update(secret).digest("hex");

function viewOf(home: Home, { name, role, entities, addedAt, expires, lastUsed }: StoredToken): Token {
  return { name, role, entities, status: expiryOf(expires, todayIn(home)) ?? "ok", addedAt, expires, lastUsed };
}

export const listTokens = (home: Home): Token[] => storedTokens(home).map((stored) => viewOf(home, stored));

export function addToken(home: Home, name: string, options: TokenOptions, who: string): Token & { token: string } {
  const { role, expires = null } = options;
  if (!isSafeName(name)) throw new UsageError(`A token needs ${SAFE_NAME}.`);
  if (expires !== null && expires < todayIn(home))
    throw new UsageError(`${expires} has passed, so the token would never work. Give its last day, or no --expires.`);
  const entities = options.entities ? knownEntities(home, options.entities) : null;
  const token = PREFIX + randomBytes(32).toString("hex");

  return transaction(home, () => {
    const before = tokenNamed(home, name);
    if (before && viewOf(home, before).status !== "expired") {
      throw new UsageError(
        `There is a token "${before.name}" already, and somebody may be using it. ` +
          `Give the new one another name, or first run: gateway tokens revoke ${before.name}`,
      );
    }
    if (before) deleteToken(home, before);
    const addedAt = new Date().toISOString();
    const stored = storeToken(home, { name, role, entities, hash: hashOf(token), addedAt, expires });
    const subject = `${name} (${role}, ${entities?.join(", ") ?? "every entity"})`;
    recordDecision(home, { who, action: "tokens add", subject, fileId: null, reason: null });
    return { ...viewOf(home, stored), token };
  });
}

function knownEntities(home: Home, typed: string[]): string[] {
  const specs = readSpecs(home.dir, home.settings);
  const entities = [...new Set(typed.map((entity) => entity.toUpperCase()))];
  for (const entity of entities) {
    if (entity.includes("@"))
      throw new UsageError(`${entity} names a source, and a token is for an entity with all of its sources.`);
    specOf(specs, entity);
  }
  return entities;
}

export function revokeToken(home: Home, name: string, who: string): void {
  transaction(home, () => {
    const stored = tokenNamed(home, name);
    if (!stored) throw new UsageError(`There is no token "${name}". "gateway tokens list" lists them.`);
    deleteToken(home, stored);
    recordDecision(home, { who, action: "tokens revoke", subject: stored.name, fileId: null, reason: null });
  });
}

/** The token that a caller presents, which may have expired. It is read afresh, so that revoking counts at once. */
export function presentToken(home: Home, secret: string): Token | undefined {
  const stored = tokenWithHash(home, hashOf(secret));
  if (!stored) return undefined;
  const [token, lastUsed] = [viewOf(home, stored), todayIn(home)];
  if (token.status !== "expired" && stored.lastUsed !== lastUsed)
    quickTransaction(home, () => updateToken(home, stored, { lastUsed }));
  return token;
}

export const covers = ({ entities }: Pick<Token, "entities">, entity: string | null): boolean =>
  entities === null || (entity !== null && entities.includes(entity));
