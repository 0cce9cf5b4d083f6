import type { Express } from "express";
import { acknowledge, outboxOf } from "../../operations/alerts/alerts.js";
import { listCredentials } from "../../operations/credentials.js";
import { queueJob } from "../../operations/jobs/run-jobs.js";
import { alertsPage, decisionsPage, jobsOverview, runDetail } from "../../operations/page/activity.js";
import { valuesOnly } from "../../operations/page/sight.js";
import { listUsers } from "../../operations/users.js";
import { dateOf, found, idOf, numberOf, Refused } from "../page.js";

export function addActivityRoutes(app: Express): void {
  app.get("/jobs", ({ sight, query }, response) =>
    response.render("jobs", jobsOverview(sight, numberOf(query.before))),
  );

  app.get("/runs/:id", (request, response) => {
    response.render("run", { run: found(runDetail(request.sight, idOf(request)), "run") });
  });

  app.post("/jobs/:job/run", async ({ sight, params, body, user }, response) => {
    const date = dateOf(body.date);
    const asked = await queueJob(sight.home, params.job, { date, restart: body.restart === "yes" }, user.name);
    if (!asked) throw new Refused(409, "This job is running already.");
    response.redirect(303, `/runs/${asked.run.id}`);
  });

  app.get("/alerts", ({ sight, query }, response) => {
    const all = query.all !== undefined;
    const outbox = outboxOf(sight.home).map((channel) => ({ ...channel, error: valuesOnly(sight, channel.error) }));
    response.render("alerts", { all, outbox, ...alertsPage(sight, { all, before: numberOf(query.before) }) });
  });

  app.post("/alerts/:id/acknowledge", (request, response) => {
    acknowledge(request.sight.home, request.params.id === "all" ? "all" : idOf(request), request.user.name);
    response.redirect(303, "/alerts");
  });

  app.get("/decisions", ({ sight, query }, response) => {
    response.render("decisions", decisionsPage(sight, numberOf(query.before)));
  });

  app.get("/access", ({ sight }, response) => {
    const credentials = listCredentials(sight.home).map((each) => ({ ...each, user: valuesOnly(sight, each.user) }));
    response.render("access", { credentials, users: valuesOnly(sight, listUsers(sight.home)) });
  });
}
