import type { Role } from "../../control/users.js";
import type { Home } from "../../home/home.js";

/** Whom a provider has vouched for. */
export interface Identity {
  issuer: string;
  clientId: string;
  subject: string;
  name: string;
  groups: string[];
}

/** By today's settings, so that a change of them counts at once. Null for somebody who is in none of the groups. */
export function userFrom({ settings }: Home, identity: Identity): { name: string; role: Role } | null {
  const { oidc } = settings.web;
  if (oidc?.issuer !== identity.issuer || oidc.clientId !== identity.clientId) return null;
  const isIn = (groups: string[]) => groups.some((group) => identity.groups.includes(group));
  const role = isIn(oidc.admins) ? "admin" : isIn(oidc.viewers) ? "viewer" : null;
  // No local user's name has a space, so a decision is never put down to the wrong one.
  return role && { name: `${identity.name} (SSO)`, role };
}
