import { readdirSync } from "node:fs";
import { STATUS_CODES } from "node:http";
import { basename } from "node:path";
import { fileURLToPath } from "node:url";
import { Eta } from "eta";
import type { ErrorRequestHandler, Express, Request, Response } from "express";
import { openAlertCount } from "../operations/page/alerts.js";
import { localTime, zoneOf } from "../operations/page/viewer.js";
import { fileCounts } from "../operations/page/standing.js";
import { messageOf, UsageError } from "../values/errors.js";
import * as helpers from "./helpers.js";
import { ownPath, type Page } from "./page.js";

/** The build copies both folders to beside the code. */
const folder = (name: string) => fileURLToPath(new URL(name, import.meta.url));

export function useViews(app: Express): void {
  const eta = new Eta({
    views: folder("views"),
    cache: true,
    rmWhitespace: true,
    autoTrim: false,
    escapeFunction: helpers.text,
    functionHeader: `const { ${Object.keys(helpers).join(", ")} } = this.helpers;`,
  });
  Object.assign(eta, { helpers });
  app.set("views", folder("views")).set("view engine", "eta").enable("view cache");
  app.engine("eta", (path, data, done) => done(null, eta.render(basename(path), data)));
}

export function addAssets(app: Express): void {
  const root = folder("assets");
  for (const name of readdirSync(root)) {
    app.get(`/assets/${name}`, (_request, response) =>
      response.set("Cache-Control", "no-cache").sendFile(name, { root }),
    );
  }
}

/** What the frame around every page shows. */
export function frameOf({ user, viewer, path, query }: Request) {
  const { home } = viewer;
  return {
    user,
    path,
    query,
    isAdmin: user.role === "admin",
    homeName: basename(home.dir),
    quarantinedCount: fileCounts(viewer, ["quarantined"]).quarantined,
    alertCount: openAlertCount(home),
    zone: zoneOf(home),
    when: (instant: string | number | null) => (instant === null ? "" : localTime(home, instant)),
  };
}

/** The page from which a form was sent, or a link followed. */
export function pathBack(request: Request): string | undefined {
  const referrer = request.get("Referer") ?? "";
  if (!URL.canParse(referrer)) return undefined;
  const { pathname, search } = new URL(referrer);
  return ownPath(pathname + search);
}

const TITLES: Record<number, string> = {
  400: "That cannot be done as it was asked",
  401: "You are signed out",
  409: "That cannot be done now",
};

/** The status of a request that has failed, and what its caller may be told. */
export function failureOf({ serving }: Page, error: unknown, request: Request, response: Response) {
  const status = error instanceof UsageError ? 400 : ((error as { status?: number }).status ?? 500);
  if (status >= 500) serving.log.error(`The page could not answer a request: ${messageOf(error)}`);
  // The rest of an upload that has been refused is not worth waiting for.
  if (status === 413) response.set("Connection", "close");
  const mayTell = status < 500 || request.viewer?.seesValues;
  return { status, message: mayTell ? messageOf(error) : "The gateway could not answer. Its log says why." };
}

export function showError(page: Page): ErrorRequestHandler {
  return (error, request, response, next) => {
    if (response.headersSent) return next(error);
    const { status, message } = failureOf(page, error, request, response);
    response.removeHeader("Content-Disposition");
    const title = TITLES[status] ?? STATUS_CODES[status];
    response
      .status(status)
      .type("html")
      .render("error", { title, status, message, back: pathBack(request) });
  };
}
