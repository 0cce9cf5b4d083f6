import type { Express, Request } from "express";
import { dismissJob, queueJob, type RunRequest } from "../../operations/jobs/run-jobs.js";
import { jobsOverview, newestRunId, runDetail } from "../../operations/page/activity.js";
import { adminOnly } from "../guards.js";
import { dateOf, deciderOf, found, idOf, needed, numberOf, Refused, textOf, type Page } from "../page.js";

const runOf = (request: Request) => found(runDetail(request.viewer, idOf(request)), "run");

/** The run's page is told what became of the request, since the run itself may look just as it did. */
async function ask({ viewer, user }: Request, job: string, wanted: RunRequest): Promise<string> {
  const asked = await queueJob(viewer.home, job, wanted, user.name);
  if (!asked) throw new Refused(409, `The job ${job} is running already, so nothing was done.`);
  return `/runs/${asked.run.id}?request=${asked.result}`;
}

export function addJobRoutes(app: Express, { forms }: Page): void {
  app.get("/jobs", ({ viewer, query }, response) =>
    response.render("jobs", jobsOverview(viewer, numberOf(query.before))),
  );

  app.post(
    "/jobs/:job/run",
    forms.once((request) => ask(request, String(request.params.job), { date: dateOf(request.body.date) })),
  );

  // For messages, which name a run by its job and date.
  app.get("/runs", ({ viewer, query }, response) => {
    const id = newestRunId(viewer.home, textOf(query.job) ?? "", dateOf(query.date));
    response.redirect(303, id ? `/runs/${id}` : "/jobs");
  });

  app.get("/runs/:id", (request, response) => response.render("run", { run: runOf(request) }));

  for (const question of ["restart", "dismiss"]) {
    app.get(`/runs/:id/${question}`, adminOnly, (request, response) =>
      response.render("run-question", { run: runOf(request), question }),
    );
  }

  for (const verb of ["resume", "restart"]) {
    app.post(
      `/runs/:id/${verb}`,
      forms.once((request) => {
        const { id, job, date, kind, from, to, status, successorId } = runOf(request);
        // The form is from before the run was started again, or finished.
        if (successorId) return `/runs/${successorId}?request=too-late`;
        if (verb === "resume" && (status === "done" || status === "superseded"))
          return `/runs/${id}?request=already-done`;
        const range = kind === "range" ? { from: from!, to } : undefined;
        return ask(request, job, { date, range, restart: verb === "restart" });
      }),
    );
  }

  app.post(
    "/runs/:id/dismiss",
    forms.once((request) => {
      const { id, job, date, status } = runOf(request);
      needed(request.body.reason, "Say why the run is given up.");
      if (status !== "dismissed") dismissJob(request.viewer.home, { job, date, id }, deciderOf(request));
      return `/runs/${id}`;
    }),
  );
}
