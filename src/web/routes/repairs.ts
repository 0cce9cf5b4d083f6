// Each repair becomes a task, and its form leads to the task's page.
import type { Express, Request, Response } from "express";
import { rowsOf, withOtherParts } from "../../operations/page/file-rows.js";
import { rewoundFiles, rewoundGroups } from "../../operations/page/rewound.js";
import { standingOf } from "../../operations/page/standing.js";
import { resultOf } from "../../operations/page/task-result.js";
import type { Previewed, Work } from "../../operations/page/tasks.js";
import { exportInWords } from "../../operations/repairs/preview.js";
import { capital, plural } from "../../values/words.js";
import { adminOnly } from "../guards.js";
import { url } from "../markup.js";
import { deciderOf, found, idOf, needed, numbersOf, Refused, textOf, type Page } from "../page.js";
import { pathTo } from "../task-path.js";
import { takeUploads } from "../upload.js";

const VERDICTS = ["retry", "approve", "discard"] as const;
const MOST_FILES_LISTED = 100;

/** The file of a retry that was for one file. Only a file's own page retries one that has loaded. */
function retriedBy(work: Work): string | number | undefined {
  const ids = work.kind === "decide" && work.verdict === "retry" && "ids" in work.selection ? work.selection.ids : [];
  return ids.length === 1 ? ids[0] : undefined;
}

export function addRepairRoutes(app: Express, { serving, tasks, forms }: Page): void {
  const start = (request: Request, title: string, work: Work) => tasks.start(title, work, deciderOf(request));
  const starts = (read: (request: Request, response: Response) => [title: string, Work]) =>
    forms.once((request, response) => pathTo(start(request, ...read(request, response))));
  const previews = (read: (request: Request) => [title: string, Previewed]) =>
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
        const ids = withOtherParts(request.viewer, [id]);
        return [`${capital(verdict)} file ${id}`, { kind: "decide", verdict, selection: { ids } }];
      }),
    );
  }

  app.post(
    "/files/chosen",
    forms.once((request) => {
      const { body, viewer } = request;
      const verdict = found(
        VERDICTS.find((each) => each === body.verdict),
        "repair",
      );
      const ids = withOtherParts(viewer, numbersOf(body.id));
      if (ids.length === 0) throw new Refused(400, "Tick the files first. Nothing was done.");
      // A held file is a good one that only waits, and Tick all takes it along.
      if (verdict === "discard" && !body.asked && rowsOf(viewer, ids).some(({ status }) => status === "held"))
        return url("/quarantine/discard", { id: ids, reason: textOf(body.reason) });
      const title = `${capital(verdict)} ${plural(ids.length, "file")}`;
      // A list shows nothing of what its files would change.
      const work: Work =
        verdict === "approve"
          ? { kind: "preview", repair: { action: verdict, ids } }
          : { kind: "decide", verdict, selection: { ids } };
      return pathTo(start(request, title, work));
    }),
  );

  app.get("/quarantine/discard", adminOnly, ({ viewer, query }, response) => {
    const files = rowsOf(viewer, numbersOf(query.id)).filter(
      ({ status }) => status === "held" || status === "quarantined",
    );
    response.render("discard", { files, reason: textOf(query.reason) });
  });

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
    "/files/retry-rewound",
    starts(({ body, viewer }) => {
      const name = needed(body.feed, "Name a feed.");
      const feeds = standingOf(viewer).filter(({ feed, entity }) => name === feed || name === entity);
      const ids = rewoundFiles(viewer, feeds).map(({ id }) => id);
      if (ids.length === 0) throw new Refused(409, `${name} has no rewound file left to load. Nothing was done.`);
      return [
        `Load ${plural(ids.length, "file")} of ${name} again`,
        { kind: "decide", verdict: "retry", selection: { ids } },
      ];
    }),
  );

  app.post(
    "/uploads",
    starts(({ body }, response) => {
      const uploads = takeUploads(response);
      if (uploads.length === 0) throw new Refused(400, "Choose a file to upload.");
      return [
        `Upload ${uploads.length === 1 ? uploads[0]!.name : plural(uploads.length, "file")}`,
        { kind: "upload", uploads, folder: textOf(body.folder) },
      ];
    }),
  );

  app.post(
    "/skip",
    previews(({ body }) => {
      const [feed, dates] = [needed(body.feed, "Name a feed."), needed(body.dates, "Give the date.")];
      needed(body.reason, "Say why the date will not come.");
      return [
        `Skip ${dates} for ${feed === "*" ? "every feed" : feed}`,
        { action: "skip", feed: feed === "*" ? null : feed, dates },
      ];
    }),
  );

  app.post(
    "/unskip",
    starts(({ body }) => {
      const [feed, dates] = [needed(body.feed, "Name a feed."), needed(body.dates, "Give the date.")];
      needed(body.reason, "Say why the skip is taken back.");
      return [`Unskip ${dates} for ${feed}`, { kind: "unskip", feed, dates }];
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
    "/files/replace-all",
    previews(({ body }) => {
      const feed = textOf(body.feed);
      return [`Replace with all passed files${feed ? ` of ${feed}` : ""}`, { action: "replace", all: true, feed }];
    }),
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
    "/erase",
    previews(({ body }) => {
      const feed = needed(body.feed, "Name an entity.");
      const lines = needed(body.keys, "Give the keys, one a line.").split(/[\r\n]+/);
      const keys = lines.map((line) => line.trim()).filter(Boolean);
      needed(body.reason, "Say why the values are erased.");
      return [`Erase ${plural(keys.length, "key")} of ${feed}`, { action: "erase", feed, keys }];
    }),
  );
  app.post(
    "/prune",
    previews(({ body }) => {
      const before = needed(body.before, "Give the date.");
      return [`Prune the archive before ${before}`, { action: "prune", before }];
    }),
  );

  // A preview is carried out once, whoever confirms it, and from whichever copy of its page.
  app.post(
    "/tasks/:id/confirm",
    forms.once((request) => {
      const shown = taskOf(request);
      const { title, work, outcome, by } = shown;
      if (work.kind !== "preview" || !outcome?.preview) throw new Refused(400, "There is nothing to confirm here.");
      if (shown.confirmedAs) return `/tasks/${shown.confirmedAs}`;
      const decider = { ...deciderOf(request), reason: textOf(request.body.reason) ?? by.reason };
      const task = tasks.start(title, { ...work, kind: "repair", token: outcome.preview.token }, decider);
      shown.confirmedAs = task.id;
      return pathTo(task);
    }),
  );

  app.post(
    "/tasks/:id/again",
    previews((request) => {
      const { title, work } = taskOf(request);
      const retried = retriedBy(work);
      if (retried !== undefined) return [title, { action: "retry", id: retried, force: !!request.body.force }];
      if (work.kind !== "repair" || work.repair.action === "mend")
        throw new Refused(400, "There is nothing to ask for again here.");
      const { repair } = work;
      const isForced =
        !!request.body.force &&
        (repair.action === "replace" || repair.action === "rebuild" || repair.action === "retry");
      return [title, isForced ? { ...repair, force: true } : repair];
    }),
  );

  app.get("/tasks/:id", adminOnly, (request, response) => {
    const { viewer } = request;
    const task = taskOf(request);
    const isRewind = task.work.kind === "repair" && task.work.repair.action === "rewind";
    response.render("task", {
      task,
      result: resultOf(viewer.home, task),
      isRetry: retriedBy(task.work) !== undefined,
      files: rowsOf(viewer, [...task.files.keys()].slice(0, MOST_FILES_LISTED)),
      rewound: isRewind ? rewoundGroups(viewer, standingOf(viewer)) : [],
      staleExports: task.outcome?.preview?.exports.map(exportInWords) ?? [],
      loading: [...serving.progress.values()],
    });
  });
}
