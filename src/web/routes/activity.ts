import type { Express } from "express";
import { acknowledge, outboxOf } from "../../operations/alerts/alerts.js";
import { listCredentials } from "../../operations/credentials.js";
import { queueJob } from "../../operations/jobs/run-jobs.js";
import { alertsPage, decisionsPage, jobsOverview, runDetail } from "../../operations/page/activity.js";
import { valuesOnly } from "../../operations/page/viewer.js";
import { listUsers } from "../../operations/users.js";
import { dateOf, found, idOf, numberOf, Refused } from "../page.js";

export function addActivityRoutes(app: Express): void {
  app.get("/jobs", ({ viewer, query }, response) =>
    response.render("jobs", jobsOverview(viewer, numberOf(query.before))),
  );

  app.get("/runs/:id", (request, response) => {
    response.render("run", { run: found(runDetail(request.viewer, idOf(request)), "run") });
  });

  app.post("/jobs/:job/run", async ({ viewer, params, body, user }, response) => {
    const date = dateOf(body.date);
    const asked = await queueJob(viewer.home, params.job, { date, restart: body.restart === "yes" }, user.name);
    if (!asked) throw new Refused(409, "This job is running already.");
    response.redirect(303, `/runs/${asked.run.id}`);
  });

  app.get("/alerts", ({ viewer, query }, response) => {
    const all = query.all !== undefined;
    const outbox = outboxOf(viewer.home).map((channel) => ({ ...channel, error: valuesOnly(viewer, channel.error) }));
    response.render("alerts", { all, outbox, ...alertsPage(viewer, { all, before: numberOf(query.before) }) });
  });

  app.post("/alerts/:id/acknowledge", (request, response) => {
    acknowledge(request.viewer.home, request.params.id === "all" ? "all" : idOf(request), request.user.name);
    response.redirect(303, "/alerts");
  });

  app.get("/decisions", ({ viewer, query }, response) => {
    response.render("decisions", decisionsPage(viewer, numberOf(query.before)));
  });

  app.get("/access", ({ viewer }, response) => {
    const credentials = listCredentials(viewer.home).map((each) => ({ ...each, user: valuesOnly(viewer, each.user) }));
    response.render("access", { credentials, users: valuesOnly(viewer, listUsers(viewer.home)) });
  });
}
