// Single sign-on. The library is loaded at the first such sign-in.
import type { CookieOptions, Express, Request, Response } from "express";
import { userFrom } from "../../operations/oidc/identity.js";
import type { Checks } from "../../operations/oidc/sign-in.js";
import { messageOf } from "../../values/errors.js";
import { found, type Page } from "../page.js";
import { cookieName, startSession } from "../sessions.js";
import { nextOf, showSignIn } from "./sign-in.js";

const PATH = "/sign-in/oidc";
const CALLBACK = `${PATH}/callback`;
const PENDING_MS = 600_000;
/** A cookie holds 4 KiB. */
const LONGEST_NEXT = 2000;

const FAILED = "Single sign-on did not work. The gateway's log says why, and an admin can run: gateway doctor";

const operations = () => import("../../operations/oidc/sign-in.js");

export function addOidcRoutes(app: Express, page: Page): void {
  const { serving } = page;
  // A sign-in under way is kept by its browser, so that strangers who begin one cost the gateway no memory.
  const cookie = () => `${cookieName(page)}-oidc`;
  const cookieFor = ({ secure }: Request): CookieOptions => ({ path: PATH, httpOnly: true, sameSite: "lax", secure });
  const originOf = ({ protocol, host }: Request) => `${protocol}://${host}`;

  function homeWithOidc() {
    const { home } = serving.current();
    found(home.settings.web.oidc, "page");
    return home;
  }

  function pendingIn({ headers }: Request): (Checks & { next: string }) | null {
    const [, state, nonce, verifier, next] =
      new RegExp(`(?:^|; *)${cookie()}=([\\w-]+)\\.([\\w-]+)\\.([\\w-]+)\\.([\\w-]+)`).exec(headers.cookie ?? "") ?? [];
    return next
      ? { state: state!, nonce: nonce!, verifier: verifier!, next: `${Buffer.from(next, "base64url")}` }
      : null;
  }

  function fail(request: Request, response: Response, next: string, error: unknown): void {
    serving.log.warn({ address: request.ip }, `A single sign-on failed: ${messageOf(error)}`);
    showSignIn(page, response.status(502), next, FAILED);
  }

  app.get(PATH, async (request, response) => {
    const home = homeWithOidc();
    const asked = nextOf(request.query.next);
    const next = asked.length > LONGEST_NEXT ? "/" : asked;
    try {
      const { url, checks } = await (await operations()).beginSignIn(home, originOf(request) + CALLBACK);
      const pending = [checks.state, checks.nonce, checks.verifier, Buffer.from(next).toString("base64url")].join(".");
      response.cookie(cookie(), pending, { ...cookieFor(request), maxAge: PENDING_MS }).redirect(303, url);
    } catch (error) {
      fail(request, response, next, error);
    }
  });

  app.get(CALLBACK, async (request, response) => {
    const home = homeWithOidc();
    const pending = pendingIn(request);
    if (!pending || pending.state !== request.query.state) {
      const message = "That sign-in has run out, or was not begun in this browser. Try again.";
      return showSignIn(page, response.status(401), "/", message);
    }
    response.clearCookie(cookie(), cookieFor(request));
    const next = nextOf(pending.next);
    if (request.query.error === "access_denied")
      return showSignIn(page, response.status(401), next, "The sign-in was cancelled, or its provider refused it.");

    try {
      const returned = new URL(originOf(request) + CALLBACK);
      returned.search = new URL(request.url, returned).search;
      const identity = await (await operations()).finishSignIn(home, returned, pending);
      const user = userFrom(home, identity);
      const about = { address: request.ip, subject: identity.subject };
      if (!user) {
        const { groups, name } = identity;
        serving.log.warn({ ...about, groups }, `${name} is in none of the groups of web.oidc, and was refused`);
        const message = `${name} is in no group that may open this page. Ask an admin to add you to one.`;
        return showSignIn(page, response.status(403), next, message);
      }
      serving.log.info(about, `${user.name} signed in to the page`);
      await startSession(request, identity);
      response.redirect(303, next);
    } catch (error) {
      fail(request, response, next, error);
    }
  });
}
