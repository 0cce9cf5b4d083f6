// A request's way, from the top. A route is as closed as the guards above it.
import express, { type Express } from "express";
import { addApiRoutes } from "./api/routes.js";
import { adminOnlyToChange, ownHostOnly, ownOriginOnly, privateOnly, securityHeaders } from "./guards.js";
import { Refused, type Page } from "./page.js";
import { addAssets, showError, useViews } from "./render.js";
import { addActivityRoutes } from "./routes/activity.js";
import { addFeedRoutes } from "./routes/feeds.js";
import { addFileRoutes } from "./routes/files.js";
import { addJobRoutes } from "./routes/jobs.js";
import { addMendRoutes } from "./routes/mends.js";
import { addMonitorRoutes } from "./routes/monitor.js";
import { addOidcRoutes } from "./routes/oidc.js";
import { addRepairRoutes } from "./routes/repairs.js";
import { addSignInRoutes } from "./routes/sign-in.js";
import { formToken, sessions, signedInOnly, signedOutAlready, signOut } from "./sessions.js";
import { receiveUploads } from "./upload.js";

export function createApp(page: Page): Express {
  const app = express().set("etag", false);
  useViews(app);

  app.use(securityHeaders, ownHostOnly(page));
  addAssets(app);
  addMonitorRoutes(app, page);
  addApiRoutes(app, page);

  app.use(privateOnly, ownOriginOnly, express.urlencoded({ limit: "64kb" }), sessions(page));
  addSignInRoutes(app, page);
  addOidcRoutes(app, page);
  app.post("/sign-out", signedOutAlready, formToken, signOut(page));

  app.use(signedInOnly(page));

  app.use(adminOnlyToChange);
  for (const path of ["/uploads", "/files/:id/mend"]) app.post(path, receiveUploads);
  app.use(formToken);
  addFeedRoutes(app, page);
  addFileRoutes(app, page);
  addRepairRoutes(app, page);
  addMendRoutes(app, page);
  addJobRoutes(app, page);
  addActivityRoutes(app, page);

  app.use((_request, _response, next) => next(new Refused(404, "There is no such page.")));
  return app.use(showError(page));
}
