import type { Request } from "express";
import { presentToken, type Token } from "../../operations/tokens.js";
import { Refused, type Page } from "../page.js";

/** The token that a request bears, if it is good now. A session's cookie never counts here. */
export function tokenOf({ serving }: Page, request: Request): Token {
  const [, secret] = /^Bearer +(\S+)$/i.exec(request.get("Authorization") ?? "") ?? [];
  if (!secret) throw new Refused(401, 'Send a token, in the header "Authorization: Bearer TOKEN".');
  const token = presentToken(serving.current().home, secret);
  if (token && token.status !== "expired") return token;

  const what = token ? `The expired token "${token.name}"` : "An unknown token";
  serving.log.warn({ address: request.ip }, `${what} was refused by the API`);
  const why = token ? `expired on ${token.expires}` : "is not known, or has been revoked";
  throw new Refused(401, `The token ${why}. Ask the gateway's admin for a new one.`);
}
