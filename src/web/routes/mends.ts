// An admin's corrections: typed cells, an uploaded copy, or a quarantined file of mended rejected rows.
import type { Express } from "express";
import { rowsToJoin } from "../../operations/page/file-remedies.js";
import { typedCellsIn } from "../../operations/page/typed-cells.js";
import { deciderOf, found, idOf, needed, Refused, type Page } from "../page.js";
import { pathTo } from "../task-path.js";
import { takeUploads } from "../upload.js";

const SAY_WHY = "Say why the file is corrected.";

export function addMendRoutes(app: Express, { tasks, forms }: Page): void {
  app.post(
    "/files/:id/mend",
    forms.once((request, response) => {
      const { body } = request;
      const id = idOf(request);
      needed(body.reason, SAY_WHY);
      const [files, cells] = [takeUploads(response), typedCellsIn(body)];
      if (files.length + cells.length === 0)
        throw new Refused(400, "Type over a value, or choose a corrected file. Nothing was done.");
      const repair = {
        action: "mend" as const,
        id,
        ...(files.length > 0 ? { files, whole: !!body.whole } : { cells }),
      };
      return pathTo(tasks.start(`Mend file ${id}`, { kind: "preview", repair, uploads: files }, deciderOf(request)));
    }),
  );

  app.post(
    "/files/:id/join",
    forms.once((request) => {
      needed(request.body.reason, SAY_WHY);
      const { id, file } = found(rowsToJoin(request.viewer, idOf(request)), "file of mended rows");
      const repair = { action: "mend" as const, id, files: [file] };
      return pathTo(tasks.start(`Mend file ${id}`, { kind: "preview", repair }, deciderOf(request)));
    }),
  );
}
