import type { Express } from "express";
import { acknowledge, outboxOf } from "../../operations/alerts/alerts.js";
import { listCredentials } from "../../operations/credentials.js";
import { decisionsPage } from "../../operations/page/activity.js";
import { acknowledgeUpTo, alertsPage } from "../../operations/page/alerts.js";
import { valuesOnly } from "../../operations/page/viewer.js";
import { listTokens } from "../../operations/tokens.js";
import { listUsers } from "../../operations/users.js";
import { idOf, numberOf, type Page } from "../page.js";

export function addActivityRoutes(app: Express, { forms }: Page): void {
  app.get("/alerts", ({ viewer, query }, response) => {
    const all = query.all !== undefined;
    const outbox = outboxOf(viewer.home).map((channel) => ({ ...channel, error: valuesOnly(viewer, channel.error) }));
    response.render("alerts", { all, outbox, ...alertsPage(viewer, { all, before: numberOf(query.before) }) });
  });

  app.post(
    "/alerts/:id/acknowledge",
    forms.once((request) => {
      acknowledge(request.viewer.home, idOf(request), request.user.name);
      return "/alerts";
    }),
  );

  app.post(
    "/alerts/:id/acknowledge-up-to",
    forms.once((request) => {
      acknowledgeUpTo(request.viewer.home, idOf(request), request.user.name);
      return "/alerts";
    }),
  );

  app.get("/decisions", ({ viewer, query }, response) => {
    response.render("decisions", decisionsPage(viewer, numberOf(query.before)));
  });

  app.get("/access", ({ viewer }, response) => {
    const credentials = listCredentials(viewer.home).map((each) => ({ ...each, user: valuesOnly(viewer, each.user) }));
    response.render("access", {
      credentials,
      users: valuesOnly(viewer, listUsers(viewer.home)),
      oidc: valuesOnly(viewer, viewer.home.settings.web.oidc),
      tokens: valuesOnly(viewer, listTokens(viewer.home)),
    });
  });
}
