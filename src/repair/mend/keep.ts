// Records a mend. A file that has never loaded is mended where it is. One that has stays in the archive as it loaded,
// and its mended version gets a record of its own. Needs the `load` lock.
import { randomUUID } from "node:crypto";
import { join, posix } from "node:path";
import { transaction } from "../../control/control.js";
import { recordDecision } from "../../control/decisions.js";
import { addFile, hasEverLoaded, updateFile, type FileRecord } from "../../control/files.js";
import { NO_FINDINGS, saveFindings } from "../../control/findings.js";
import { deleteListed, listForDeletion } from "../../control/journal.js";
import type { Home } from "../../home/home.js";
import { heldPath, REPORT, SIDECAR } from "../../intake/places.js";
import { copyTree, linkOrCopy, removeTree } from "../../system/file-tree.js";
import type { MendDraft } from "./draft.js";

/** What a share's record becomes. An approval was of rows that a whole copy need not have. */
export function mendedRecord(share: FileRecord, { heading, steps, folder, shares }: MendDraft): FileRecord {
  const isCopied = steps.some(({ kind }) => kind === "copy");
  const { entity, source, date, sequence = share.sequence } = heading;
  return {
    ...share,
    ...folder,
    ...{ entity: share === shares[0] ? entity : share.entity, source, date, sequence },
    ...{ status: "held", sound: null, counts: null, loadId: null, reason: null, crashes: 0 },
    waived: share.waived.filter((code) => !isCopied || code === "date-unexpected"),
  };
}

/** Returns the records, which are held. `finishMoves` then puts their folders in place. */
export async function keepMend(home: Home, draft: MendDraft): Promise<FileRecord[]> {
  const { shares, steps, folder } = draft;
  const isNew = shares.some((share) => hasEverLoaded(home, share));
  const keys = shares.map(({ key }) => (isNew ? randomUUID() : key));
  // Under its record's key, a folder outlasts the clearing of the work folder.
  const waitingAs = (key: string) => posix.join(posix.dirname(folder.path), key);
  for (const key of keys) await copyTree(join(home.dir, folder.path), join(home.dir, waitingAs(key)), linkOrCopy);
  removeTree(join(home.dir, folder.path));

  const { who, reason } = steps[0]!;
  const decide = ({ id, name }: FileRecord) =>
    recordDecision(home, { who, reason, action: "mend", subject: name, fileId: id });
  const records = transaction(home, () =>
    shares.map((share, at) => {
      const { id: _, arrivedAt: __, changedAt: ___, ...mended } = { ...mendedRecord(share, draft), key: keys[at]! };
      const placed = { ...mended, path: heldPath(mended), movingFrom: waitingAs(mended.key) };
      decide(share);
      if (isNew) {
        const record = addFile(home, { ...placed, bundle: share.bundle && keys[0]!, replay: null });
        decide(record);
        return record;
      }
      listForDeletion(home, [share.path!, share.path + SIDECAR, share.path + REPORT]);
      saveFindings(home, share.id, NO_FINDINGS);
      updateFile(home, share, placed);
      return share;
    }),
  );
  deleteListed(home);
  return records;
}
