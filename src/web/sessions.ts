// Sessions live in memory, so a restart signs everyone out and no copy of the home holds a way in.
import { createHash, randomBytes } from "node:crypto";
import { promisify } from "node:util";
import { csrfSync } from "csrf-sync";
import type { Request, RequestHandler } from "express";
import session from "express-session";
import { userFrom, type Identity } from "../operations/oidc/identity.js";
import { findUser, hasNoUsers, type User } from "../operations/users.js";
import { isReading } from "./guards.js";
import { url } from "./markup.js";
import { Refused, type Page } from "./page.js";
import { frameOf, pathBack } from "./render.js";

const SESSION_MS = 12 * 3_600_000;

declare module "express-session" {
  interface SessionData {
    /** Null for whoever came by the one-time link. */
    user: User | Identity | null;
    endsAt: number;
  }
}

// A form's token is the session's, then an underscore and the serial that makes the form act once.
const { csrfSynchronisedProtection, generateToken } = csrfSync({
  getTokenFromRequest: (request) => String(request.body?._csrf).split("_")[0],
  errorConfig: { message: "This form is out of date, so nothing was done. Go back, reload the page and try again." },
});

export const formToken: RequestHandler = csrfSynchronisedProtection;

/** For the sign-in form, by the word that its address carries. */
export const WHY_SIGNED_OUT = new Map<string | undefined, string>([
  ["ended", "Your session has ended. That happens when the gateway restarts, and after 12 hours."],
  ["changed", "Your password has been changed, or your user removed."],
  ["groups", "The settings for single sign-on have changed, and no longer let you in."],
  ["users", "This gateway now has users, so the first link no longer counts. Sign in as one of them."],
]);

/** Browsers share cookies between the ports of a host, and each gateway there needs its own. */
export function cookieName({ serving }: Page): string {
  return `gateway-${createHash("sha256").update(serving.current().home.dir).digest("hex").slice(0, 8)}`;
}

export function sessions(page: Page): RequestHandler {
  return session({
    name: cookieName(page),
    secret: randomBytes(32).toString("hex"),
    store: new SessionStore(),
    resave: false,
    saveUninitialized: false,
    cookie: { httpOnly: true, sameSite: "lax", secure: "auto" },
  });
}

class SessionStore extends session.Store {
  readonly #all = new Map<string, { endsAt: number; json: string }>();

  get(id: string, done: (error: null, data?: session.SessionData) => void): void {
    const kept = this.#all.get(id);
    done(null, kept && kept.endsAt > Date.now() ? JSON.parse(kept.json) : undefined);
  }

  set(id: string, data: session.SessionData, done?: () => void): void {
    for (const [other, { endsAt }] of this.#all) if (!(endsAt > Date.now())) this.#all.delete(other);
    this.#all.set(id, { endsAt: data.endsAt, json: JSON.stringify(data) });
    done?.();
  }

  destroy(id: string, done?: () => void): void {
    this.#all.delete(id);
    done?.();
  }
}

export async function startSession(request: Request, user: User | Identity | null): Promise<void> {
  await promisify(request.session.regenerate).call(request.session);
  Object.assign(request.session, { user, endsAt: Date.now() + SESSION_MS });
  generateToken(request);
}

/** A second click on Sign out finds no session, and so no token to check. */
export const signedOutAlready: RequestHandler = (request, response, next) =>
  request.session.user === undefined ? response.redirect(303, "/sign-in") : next();

export function signOut(page: Page): RequestHandler {
  return (request, response) =>
    void request.session.destroy(() => response.clearCookie(cookieName(page)).redirect(303, "/sign-in"));
}

/** The user is looked up each time, so that a removal, a new role, a new password or a first user counts at once. */
function userOf(page: Page, { session: { user }, headers }: Request): { user?: Request["user"]; why?: string } {
  const { home } = page.serving.current();
  if (user === undefined) return headers.cookie?.includes(`${cookieName(page)}=s`) ? { why: "ended" } : {};
  if (user === null) return hasNoUsers(home) ? { user: { name: "sign-in link", role: "admin" } } : { why: "users" };
  if ("issuer" in user) {
    const member = userFrom(home, user);
    return member ? { user: member } : { why: "groups" };
  }
  const current = findUser(home, user.name);
  return current?.setAt === user.setAt ? { user: current } : { why: "changed" };
}

export function signedInOnly(page: Page): RequestHandler {
  return async (request, response, next) => {
    const { user, why } = userOf(page, request);
    if (!user && isReading(request))
      return response.redirect(303, url("/sign-in", { next: request.url === "/" ? null : request.url, why }));
    if (!user) {
      response.locals.signIn = url("/sign-in", { next: pathBack(request) });
      throw new Refused(401, `${WHY_SIGNED_OUT.get(why) ?? "You are not signed in."} Nothing was done.`);
    }

    request.user = user;
    request.viewer = { ...(await page.reader.current()), seesValues: user.role === "admin" };
    Object.assign(response.locals, frameOf(request), { csrf: `${generateToken(request)}_${page.forms.serial()}` });
    next();
  };
}
