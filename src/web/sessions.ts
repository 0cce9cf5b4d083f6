// Sessions live in memory, so a restart signs everyone out and no copy of the home holds a way in.
import { createHash, randomBytes } from "node:crypto";
import { promisify } from "node:util";
import { csrfSync } from "csrf-sync";
import type { Request, RequestHandler } from "express";
import session from "express-session";
import { findUser, type User } from "../operations/users.js";
import { isReading } from "./guards.js";
import { Refused, type Page } from "./page.js";
import { frameOf } from "./render.js";

const SESSION_MS = 12 * 3_600_000;

declare module "express-session" {
  interface SessionData {
    /** Null for whoever came by the one-time link. */
    user: User | null;
    endsAt: number;
  }
}

const { csrfSynchronisedProtection, generateToken } = csrfSync({
  getTokenFromRequest: (request) => request.body?._csrf,
  errorConfig: { message: "This form is out of date, so nothing was done. Go back, reload the page and try again." },
});

export const formToken: RequestHandler = csrfSynchronisedProtection;

export function sessions({ serving }: Page): RequestHandler {
  // Browsers share cookies between the ports of a host, and each gateway there needs its own.
  const home = createHash("sha256").update(serving.current().home.dir).digest("hex");
  return session({
    name: `gateway-${home.slice(0, 8)}`,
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

export async function startSession(request: Request, user: User | null): Promise<void> {
  await promisify(request.session.regenerate).call(request.session);
  Object.assign(request.session, { user, endsAt: Date.now() + SESSION_MS });
  generateToken(request);
}

/** The user is looked up each time, so that a removal, a new role or a new password counts at once. */
export function signedInOnly(page: Page): RequestHandler {
  return (request, response, next) => {
    const configuration = page.serving.current();
    const { user } = request.session;
    const current = user && findUser(configuration.home, user.name);
    if (user === null) request.user = { name: "sign-in link", role: "admin" };
    else if (current && current.setAt === user.setAt) request.user = current;
    else if (!isReading(request)) throw new Refused(401, "You are not signed in, so nothing was done.");
    else
      return response.redirect(
        303,
        request.path === "/" ? "/sign-in" : `/sign-in?next=${encodeURIComponent(request.path)}`,
      );

    request.viewer = { ...configuration, seesValues: request.user.role === "admin" };
    Object.assign(response.locals, frameOf(request), { csrf: generateToken(request) });
    next();
  };
}
