// Every server that the home signs in to, each with a way to try it that fetches and changes nothing.
import { todayIn } from "../../home/clock.js";
import type { Home } from "../../home/home.js";
import { askHook } from "../../http/hook.js";
import { proxyFor, withAnswer, type Sending } from "../../http/send.js";
import { shownUrl } from "../../jobs/download.js";
import { businessDate } from "../../jobs/schedule.js";
import { checkConnection } from "../../jobs/sources/session.js";
import { connectionsOf, type Connection, type Jobs } from "../../spec/jobs/job-spec.js";
import { engineOf } from "../../spec/jobs/sql-text.js";
import { fillTemplate } from "../../spec/jobs/template.js";
import { withStore } from "../../stores/open.js";
import { addDays } from "../../values/dates.js";

export interface Login {
  name: string;
  creds: string | undefined;
  /** With `again`, its credential is tried even if it has been refused. */
  check(again: boolean): Promise<void>;
}

const TIMEOUT_MS = 15_000;

export function loginsOf(home: Home, { jobs }: Jobs): Login[] {
  const { target, connections, proxy, alerts, web } = home.settings;
  const database = (name: string, connection: Connection): Login => ({
    name,
    creds: connection.creds,
    check: (again) => checkConnection(home, connection, again),
  });
  const sites = [...jobs.values()].flatMap(({ steps }) => steps.flatMap(connectionsOf).filter(({ site }) => site));
  const downloads = downloadsOf(home, jobs);

  const logins = [
    ...(target.url
      ? [database("target", { name: "target", engine: target.engine, url: target.url, creds: target.creds })]
      : []),
    ...[...connections].map(([name, each]) =>
      database(`connection ${name}`, { name, engine: engineOf(each.url)!, ...each }),
    ),
    ...[...home.settings.stores.values()].map((store): Login => ({
      name: `connection ${store.name}`,
      creds: store.creds,
      check: (again) => withStore(home, store, (opened) => opened.check(), { again }),
    })),
    ...new Map(sites.map((site) => [`${site.name} ${site.url}`, database(`site ${site.name}`, site)])).values(),
  ];
  if (proxy?.url) {
    const first = downloads.find((download) => proxyFor(home, download));
    const url = new URL(first?.url.origin ?? new URL(proxy.url).origin);
    const check = (again: boolean) => probe(home, { url, via: "proxy", again: again ? proxy.creds : undefined });
    logins.push({ name: "proxy", creds: proxy.creds, check });
  }
  for (const { url, creds, headers } of downloads.filter((download) => download.creds)) {
    const check = (again: boolean) => probe(home, { url, creds, headers, again: again ? creds : undefined });
    logins.push({ name: `download ${shownUrl(url)}`, creds, check });
  }
  if (alerts.email) {
    const check = async (again: boolean) => (await import("../../alerts/email.js")).checkMailServer(home, { again });
    logins.push({ name: "mail", creds: alerts.email.creds, check });
  }
  const { events } = home.settings;
  if (events) {
    // Any answer will do. A made-up event could start somebody's job.
    const check = async (again: boolean) =>
      void (await askHook(home, events, { method: "HEAD", again: again ? events.creds : undefined }));
    logins.push({ name: "events hook", creds: events.creds, check });
  }
  if (web.oidc) {
    const check = async (again: boolean) => (await import("../oidc/provider.js")).checkProvider(home, again);
    logins.push({ name: "sign-on provider", creds: web.oidc.creds, check });
  }
  return logins;
}

/** Each as it would be asked for today. */
function downloadsOf(home: Home, jobs: Jobs["jobs"]) {
  const today = todayIn(home);
  return [...jobs.values()].flatMap((job) => {
    const date = businessDate(job, today);
    const dates = { date, from: date, to: date, until: addDays(date, 1) };
    const steps = job.steps.filter((step) => step.kind === "download");
    return steps.map((step) => ({ ...step, url: new URL(fillTemplate(step.url, dates, step.feed?.source)) }));
  });
}

/** Any answer but a refusal will do: the page itself need not exist. */
function probe(home: Home, where: Omit<Sending, "method" | "timeout" | "signal">): Promise<void> {
  const sending = {
    ...where,
    method: "HEAD",
    timeout: TIMEOUT_MS,
    signal: AbortSignal.timeout(2 * TIMEOUT_MS),
  } as const;
  return withAnswer(home, sending, async () => {});
}
