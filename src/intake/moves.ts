// Puts files where their records say. Everything here needs the `load` lock.
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { quickTransaction } from "../control/control.js";
import { flushQuickTransactions } from "../control/facts.js";
import { selectFiles, updateFile, type FileRecord } from "../control/files.js";
import type { Home } from "../home/home.js";
import { copyDurably, hasCode, syncFolder } from "../system/disk.js";
import { copyTree, removeTree } from "../system/file-tree.js";
import { faultOf, type Fault } from "./fault.js";
import { REPORT, SIDECAR } from "./places.js";

/** Moves every file that is not yet where its record says. Any that cannot be moved are tried again next time. */
export async function finishMoves(home: Home): Promise<Fault[]> {
  const moving = selectFiles(home, "WHERE movingFrom IS NOT NULL");
  if (moving.length === 0) return [];
  // So that no power cut leaves a file where no record points.
  flushQuickTransactions(home);

  const faults: Fault[] = [];
  const moved: FileRecord[] = [];
  for (const record of moving) {
    try {
      await putInPlace(home, record);
      moved.push(record);
    } catch (error) {
      if (faults.length === 0)
        faults.push(faultOf(error, `${record.name} could not be moved to ${dirname(record.path!)}`));
    }
  }
  await Promise.all([...new Set(moved.map(({ path }) => dirname(join(home.dir, path!))))].map(syncFolder));
  quickTransaction(home, () => moved.forEach((record) => updateFile(home, record, { movingFrom: null })));
  return faults;
}

async function putInPlace(home: Home, record: FileRecord): Promise<void> {
  const from = join(home.dir, record.movingFrom!);
  const to = join(home.dir, record.path!);
  mkdirSync(dirname(to), { recursive: true });
  if (record.status === "quarantined") {
    const { reportOf } = await import("./report/report.js");
    writeFileSync(to + REPORT, reportOf(home, record));
  }
  if (from === to) return;
  if (record.movingFrom!.startsWith("quarantine/")) rmSync(from + REPORT, { force: true });
  // The file itself goes last, so that where it lies tells whether the move is done.
  if (record.sidecar !== null) await move(from + SIDECAR, to + SIDECAR);
  await move(from, to);
}

async function move(from: string, to: string): Promise<void> {
  if (!existsSync(from)) return;
  try {
    renameSync(from, to);
  } catch (error) {
    if (!hasCode(error, "EXDEV")) throw error;
    await copyTree(from, to, copyDurably);
    // A folder cannot be deleted in one step, and half of one must never be taken for the delivery.
    const aside = join(dirname(from), `.gateway-${basename(from)}`);
    renameSync(from, aside);
    removeTree(aside);
  }
}
