import { rm } from "node:fs/promises";
import type { Express, Request, Response } from "express";
import { showFile } from "../../operations/files.js";
import { storedFile } from "../../operations/page/delivery-files.js";
import { fileDetail } from "../../operations/page/file-detail.js";
import { hasPassedFiles } from "../../operations/page/file-remedies.js";
import { DECIDED, numberIn, rowsOf, searchFiles, WAITING, type FileSearch } from "../../operations/page/file-rows.js";
import { reconciliationOf } from "../../operations/page/reconciliations.js";
import { fileCounts } from "../../operations/page/standing.js";
import type { Work } from "../../operations/page/tasks.js";
import { scratchPath } from "../../operations/page/uploads.js";
import { feedsOf } from "../../operations/standing.js";
import { feedName } from "../../values/feed.js";
import { adminOnly } from "../guards.js";
import { deciderOf, found, idOf, numberOf, Refused, textOf, type Page } from "../page.js";

export function addFileRoutes(app: Express, { serving, tasks, changes }: Page): void {
  app.get("/quarantine", (request, response) => {
    const { viewer } = request;
    const feeds = feedsOf(viewer.specs).map(feedName);
    const list = listOf(request, WAITING);
    const hasPassed = hasPassedFiles(viewer, textOf(request.query.feed));
    response.render("quarantine", { ...list, feeds, hasPassed, counts: fileCounts(viewer, WAITING) });
  });

  app.get("/loads", (request, response) => {
    const list = listOf(request, DECIDED);
    const reconciliations = list.entities.map((entity) => ({ entity, last: reconciliationOf(request.viewer, entity) }));
    response.render("loads", { ...list, reconciliations });
  });

  app.get("/files/:id", async (request, response) => {
    const { viewer, query } = request;
    const shown = viewer.seesValues ? await changes.of(idOf(request), !!query.changes) : null;
    const file = found(fileDetail(viewer, idOf(request)), "file");
    response.render("file", { file, changes: shown, progress: serving.progress.get(file.id) });
  });

  app.get("/files/:id/download", adminOnly, (request, response) => {
    const member = typeof request.query.member === "string" ? request.query.member : undefined;
    const { id, name, path, isFolder } = found(storedFile(request.viewer.home, idOf(request), member), "file");
    if (path === null) throw new Refused(404, "This file is still in its inbox, or has been pruned.");
    return isFolder ? response.redirect(`/files/${id}#files`) : send(response, path, name);
  });

  app.get("/files/:id/report", adminOnly, (request, response) => {
    const { name } = found(storedFile(request.viewer.home, idOf(request)), "file");
    response.attachment(`${name}.report.txt`).send(showFile(request.viewer.home, idOf(request)).report);
  });

  for (const kind of ["rejects", "changes"] as const)
    app.get(`/files/:id/${kind}`, adminOnly, (request, response) => {
      const { id, name } = found(storedFile(request.viewer.home, idOf(request)), "file");
      // A spreadsheet would take some of a text file's values for numbers or formulas.
      const [format, ending] = request.query.as === "text" ? (["text", "txt"] as const) : (["xlsx", "xlsx"] as const);
      return makeAndSend(request, response, `${name}.${kind}.${ending}`, (out) => ({ kind, id, out, format }));
    });

  app.get("/workbook", adminOnly, (request, response) => {
    const entity = textOf(request.query.entity);
    return makeAndSend(request, response, "gateway-audit.xlsx", (out) => ({ kind: "workbook", entity, out }));
  });

  async function makeAndSend(request: Request, response: Response, name: string, work: (out: string) => Work) {
    const out = scratchPath(request.viewer.home);
    try {
      const task = tasks.start(`Write ${name}`, work(out), deciderOf(request));
      await task.done;
      const [fault] = task.outcome!.faults;
      if (fault) throw new Refused(fault.kind === "usage" ? 400 : 503, fault.message);
      await send(response, out, name);
    } finally {
      await rm(out, { force: true });
    }
  }
}

function listOf({ viewer, query }: Request, statuses: FileSearch["statuses"]) {
  const status = statuses.find((each) => each === query.status);
  const filter = { status, feed: textOf(query.feed)?.toUpperCase(), q: textOf(query.q)?.slice(0, 200) };
  const search = { feed: filter.feed, text: filter.q, before: numberOf(query.before) };
  const entities = [...viewer.specs.entities.keys()].sort();
  // Whichever list it is in.
  const [numbered] = rowsOf(viewer, [numberIn(filter.q) ?? 0]);
  return {
    filter,
    statuses,
    entities,
    numbered,
    ...searchFiles(viewer, { ...search, statuses: status ? [status] : statuses }),
  };
}

/** Whatever a sender called it, a browser only ever saves it. */
function send(response: Response, path: string, name: string): Promise<void> {
  response.attachment(name);
  if (!name.endsWith(".xlsx")) response.type("application/octet-stream");
  return new Promise((resolve, reject) =>
    response.sendFile(path, { dotfiles: "allow" }, (error) =>
      error && !response.headersSent && !response.destroyed ? reject(error) : resolve(),
    ),
  );
}
