// For monitors, without a sign-in: counts, dates, and the names that specs give.
import type { Express } from "express";
import type { Awaited } from "../../operations/awaited.js";
import { troubledRuns } from "../../operations/page/activity.js";
import { openAlertCount } from "../../operations/page/alerts.js";
import { faultsOf } from "../../operations/page/attention.js";
import { DECIDED, WAITING } from "../../operations/page/file-rows.js";
import { fileCounts, standingOf } from "../../operations/page/standing.js";
import { hasStuckLoad } from "../../operations/serve/stuck-loads.js";
import type { Page } from "../page.js";

/** Of a feed's waits, and of a delivery's parts. Each is a series that the monitor must keep. */
const MOST_AWAITED = 10;

function labelsOf({ kind, date, sequence, parts, markers, checksums }: Awaited) {
  const lacks = [
    ...parts.slice(0, MOST_AWAITED).map((part) => ({ kind: "part", part })),
    ...(markers.length > 0 ? [{ kind: "marker" }] : []),
    ...(checksums.length > 0 ? [{ kind: "checksum" }] : []),
  ];
  const place = { ...(date !== null && { date }), ...(sequence !== null && { sequence }) };
  return (lacks.length > 0 ? lacks : [{ kind }]).map((labels) => ({ ...place, ...labels }));
}

export function addMonitorRoutes(app: Express, { serving, reader }: Page): void {
  // A fault of the surroundings leaves this at 200, because a restart would not mend it. It may mend a stuck load.
  app.get("/healthz", (_request, response) => {
    const isStuck = hasStuckLoad(serving);
    response
      .status(isStuck ? 503 : 200)
      .json({ status: isStuck ? "stuck" : "ok", faults: [...serving.faults.values()].flat().length });
  });

  app.get("/metrics", async (_request, response) => {
    const [{ Counter, Gauge, Registry }, configuration] = await Promise.all([import("prom-client"), reader.current()]);
    const viewer = { ...configuration, seesValues: false };
    const registry = new Registry();
    const gauge = (name: string, help: string, ...labelNames: string[]) =>
      new Gauge({ name: `gateway_${name}`, help, labelNames, registers: [registry] });

    const files = gauge("files", "Files on record, by status.", "status");
    for (const [status, count] of Object.entries(fileCounts(viewer, [...WAITING, ...DECIDED])))
      files.set({ status }, count);

    const late = gauge("feed_late", "1 while the feed's next file is late.", "feed");
    const stale = gauge("feed_stale", "1 while the feed lacks what a late parent brought.", "feed");
    const waiting = gauge(
      "feed_files",
      "The feed's files that have not been decided, or are quarantined.",
      "feed",
      "status",
    );
    const last = gauge("feed_last_date_seconds", "The date of the feed's last load, at midnight UTC.", "feed");
    const lastNumber = gauge("feed_last_sequence", "The number of the feed's last load, if it has one.", "feed");
    const awaitedHelp = "1 for each number, part, marker or checksum that files of the feed wait for.";
    const awaited = gauge("feed_awaited", awaitedHelp, "feed", "date", "sequence", "kind", "part");
    for (const standing of standingOf(viewer)) {
      const { feed, position } = standing;
      late.set({ feed }, Number(standing.late));
      stale.set({ feed }, Number(standing.stale !== null));
      for (const status of ["arriving", "held", "quarantined"] as const)
        waiting.set({ feed, status }, standing[status]);
      if (position.last !== null) last.set({ feed }, Date.parse(position.last) / 1000);
      if (position.lastSequence != null) lastNumber.set({ feed }, position.lastSequence);
      for (const labels of standing.awaited.slice(0, MOST_AWAITED).flatMap(labelsOf))
        awaited.set({ feed, ...labels }, 1);
    }

    gauge("loads_running", "Files that are being loaded now.").set(serving.progress.size);
    gauge("faults", "Faults of the surroundings, settings or specs.").set(
      faultsOf(serving, configuration.target).length,
    );
    gauge("job_runs_failed", "Runs that stand failed or never ready.").set(troubledRuns(configuration.home).length);
    gauge("alerts_open", "Alerts whose cause lasts, and that nobody has acknowledged.").set(
      openAlertCount(configuration.home),
    );
    const { user, system } = process.cpuUsage();
    const cpu = { name: "process_cpu_seconds_total", help: "Of the page's process, without its loads and jobs." };
    new Counter({ ...cpu, registers: [registry] }).inc((user + system) / 1e6);
    response.set("Content-Type", registry.contentType).end(await registry.metrics());
  });
}
