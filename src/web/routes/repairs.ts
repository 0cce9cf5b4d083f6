// Each repair becomes a task, and its form leads to the task's page.
import { setTimeout as sleep } from "node:timers/promises";
import type { Express, Request, RequestHandler, Response } from "express";
import { rowsOf } from "../../operations/page/file-rows.js";
import type { Work } from "../../operations/page/tasks.js";
import { exportInWords } from "../../operations/repairs/preview.js";
import type { Repair } from "../../operations/repairs/previewed.js";
import { capital, plural } from "../../values/words.js";
import { adminOnly } from "../guards.js";
import { deciderOf, found, idOf, numberOf, Refused, textOf, type Page } from "../page.js";
import { takeUploads } from "../upload.js";

const VERDICTS = ["retry", "approve", "discard"] as const;
/** Most tasks end within this, and their page then opens on the result. */
const WAIT_MS = 3000;
const MOST_FILES_LISTED = 100;

function needed(field: unknown, message: string): string {
  const given = textOf(field);
  if (given === undefined) throw new Refused(400, `${message} Nothing was done.`);
  return given;
}

export function addRepairRoutes(app: Express, { serving, tasks }: Page): void {
  function starts(read: (request: Request, response: Response) => [title: string, Work]): RequestHandler {
    return async (request, response) => {
      const task = tasks.start(...read(request, response), deciderOf(request));
      await Promise.race([task.done, sleep(WAIT_MS, 0, { ref: false })]);
      response.redirect(303, `/tasks/${task.id}`);
    };
  }
  const previews = (read: (request: Request) => [title: string, Repair]) =>
    starts((request) => {
      const [title, repair] = read(request);
      return [title, { kind: "preview", repair }];
    });
  const taskOf = ({ params }: Request) => found(tasks.find(String(params.id)), "task since the gateway last started");

  for (const verdict of VERDICTS) {
    app.post(
      `/files/:id/${verdict}`,
      starts((request) => {
        const id = idOf(request);
        return [`${capital(verdict)} file ${id}`, { kind: "decide", verdict, selection: { ids: [id] } }];
      }),
    );
  }

  app.post(
    "/files/chosen",
    starts(({ body }) => {
      const verdict = found(
        VERDICTS.find((each) => each === body.verdict),
        "repair",
      );
      const ids = [body.id].flat().flatMap((id) => numberOf(id) ?? []);
      if (ids.length === 0) throw new Refused(400, "Tick the files first. Nothing was done.");
      return [`${capital(verdict)} ${plural(ids.length, "file")}`, { kind: "decide", verdict, selection: { ids } }];
    }),
  );

  app.post(
    "/files/retry-all",
    starts(({ body }) => {
      const feed = textOf(body.feed);
      return [
        `Retry all files${feed ? ` of ${feed}` : ""}`,
        { kind: "decide", verdict: "retry", selection: { all: true, feed } },
      ];
    }),
  );

  app.post(
    "/uploads",
    starts((_request, response) => {
      const uploads = takeUploads(response);
      if (uploads.length === 0) throw new Refused(400, "Choose a file to upload.");
      return [
        `Upload ${uploads.length === 1 ? uploads[0]!.name : plural(uploads.length, "file")}`,
        { kind: "upload", uploads },
      ];
    }),
  );

  app.post(
    "/skip",
    starts(({ body }) => {
      const [feed, dates] = [needed(body.feed, "Name a feed."), needed(body.dates, "Give the date.")];
      needed(body.reason, "Say why the date will not come.");
      return [
        `Skip ${dates} for ${feed === "*" ? "every feed" : feed}`,
        { kind: "skip", feed: feed === "*" ? null : feed, dates },
      ];
    }),
  );

  app.post(
    "/reconcile",
    starts(({ body }) => [
      `Reconcile ${textOf(body.entity) ?? "every entity"}`,
      { kind: "reconcile", entity: textOf(body.entity) },
    ]),
  );

  app.post(
    "/files/:id/replace",
    previews((request) => [`Replace with file ${idOf(request)}`, { action: "replace", id: idOf(request) }]),
  );

  app.post(
    "/rewind",
    previews(({ body }) => {
      const [feed, date] = [needed(body.feed, "Name a feed."), needed(body.date, "Give the date.")];
      return [`Rewind ${feed} to ${date}`, { action: "rewind", feed, date }];
    }),
  );

  app.post(
    "/rebuild",
    previews(({ body }) => {
      const entity = needed(body.entity, "Name an entity.");
      return [`Rebuild ${entity}`, { action: "rebuild", entity }];
    }),
  );

  app.post(
    "/prune",
    previews(({ body }) => {
      const before = needed(body.before, "Give the date.");
      return [`Prune the archive before ${before}`, { action: "prune", before }];
    }),
  );

  app.post(
    "/tasks/:id/confirm",
    starts((request) => {
      const { title, work, outcome } = taskOf(request);
      if (work.kind !== "preview" || !outcome?.preview) throw new Refused(400, "There is nothing to confirm here.");
      return [title, { kind: "repair", repair: work.repair, token: outcome.preview.token }];
    }),
  );

  app.get("/tasks/:id", adminOnly, (request, response) => {
    const task = taskOf(request);
    response.render("task", {
      task,
      files: rowsOf(request.viewer, [...task.fileIds].slice(0, MOST_FILES_LISTED)),
      staleExports: task.outcome?.preview?.exports.map(exportInWords) ?? [],
      loading: [...serving.progress.values()],
    });
  });
}
