import { createHash, randomBytes, timingSafeEqual } from "node:crypto";
import type { Express, Response } from "express";
import pLimit from "p-limit";
import { hasNoUsers, listUsers, userWithPassword } from "../../operations/users.js";
import { plural } from "../../values/words.js";
import { ownPath, textOf, type Page } from "../page.js";
import { startSession, WHY_SIGNED_OUT } from "../sessions.js";
import { createThrottle } from "../throttle.js";

export const newLinkToken = (): string => randomBytes(24).toString("hex");

const digest = (token: string) => createHash("sha256").update(token).digest();

export const nextOf = (field: unknown): string => ownPath(field) ?? "/";

export function showSignIn({ serving }: Page, response: Response, next: unknown, message?: string): void {
  const { home } = serving.current();
  const ways = { hasUsers: listUsers(home).length > 0, hasOidc: home.settings.web.oidc !== undefined };
  response.render("sign-in", { next: nextOf(next), message, ...ways });
}

export function addSignInRoutes(app: Express, page: Page): void {
  const { serving } = page;
  const throttle = createThrottle();
  // Hashing shares its few threads with the reading of files.
  const oneAtATime = pLimit(1);
  const showForm = (response: Response, next: unknown, message?: string) => showSignIn(page, response, next, message);

  app.get("/sign-in", ({ query }, response) => showForm(response, query.next, WHY_SIGNED_OUT.get(textOf(query.why))));

  app.post("/sign-in", async (request, response) => {
    const { username, password, next } = request.body ?? {};
    const [name, address] = [textOf(username) ?? "", request.ip ?? ""];
    const wait = throttle.begin(name, address);
    if (wait > 0) {
      const time = wait > 90 ? plural(Math.ceil(wait / 60), "minute") : plural(wait, "second");
      return showForm(
        response.status(429).set("Retry-After", `${wait}`),
        next,
        `Too many tries. Try again in ${time}.`,
      );
    }
    const user = await oneAtATime(
      userWithPassword,
      serving.current().home,
      name,
      typeof password === "string" ? password : "",
    );
    if (!user) {
      // The name stays out of the log: people type their password there.
      serving.log.warn({ address }, "A sign-in to the page was refused");
      return showForm(response.status(401), next, "The user name or the password is wrong.");
    }
    throttle.succeed(name, address);
    serving.log.info({ address }, `${user.name} signed in to the page`);
    await startSession(request, user);
    response.redirect(303, nextOf(next));
  });

  app.get("/sign-in/link", async (request, response) => {
    const token = textOf(request.query.token) ?? "";
    const isLive =
      page.linkToken !== null &&
      timingSafeEqual(digest(token), digest(page.linkToken)) &&
      hasNoUsers(serving.current().home);
    if (!isLive) return showForm(response.status(401), "/", "This link has been used, or is no longer valid.");
    if (request.method === "HEAD") return void response.end();
    page.linkToken = null;
    serving.log.info({ address: request.ip }, "The one-time link signed an admin in to the page");
    await startSession(request, null);
    response.redirect(303, "/");
  });
}
