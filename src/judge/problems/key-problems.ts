import { openDelivery } from "../../format/delivery/records.js";
import type { Extract, ReadSettings, RecordBatch } from "../../format/extract.js";
import { fieldText } from "../../format/text/fields.js";
import { keyColumns } from "../../spec/entity-spec.js";
import { Intent } from "../../values/fingerprint.js";
import { placeOfLine, type PartLines } from "../../values/part-lines.js";
import { Refusal } from "../../values/problem.js";
import { quoted } from "../../values/text.js";
import type { Diff } from "../diff/join.js";
import { Fate, fateOf } from "../diff/fates.js";
import { batchProblems, type RowFault } from "./batch-problems.js";
import type { ProblemLog } from "./problem-log.js";

/** The diff knows only the lines of the rows that it rejects. This reads the file again, to say what is on them. */
export async function logKeyProblems(
  extract: Extract,
  settings: ReadSettings,
  parts: PartLines[],
  diff: Diff,
  log: ProblemLog,
): Promise<void> {
  const { spec } = extract;
  const key = keyColumns(spec);
  const records = await openDelivery(extract, settings);

  function faultOf(batch: RecordBatch, row: number, fate: number): RowFault {
    const values = key.map((column) => fieldText(batch, row, records.header!.fieldOf[spec.columns.indexOf(column)]!));
    const named = `The key ${key.map((column, i) => `${column.name} ${quoted(values[i]!)}`).join(", ")}`;
    const otherLine = diff.otherLines.get(batch.lines[row]!);
    const other = otherLine && placeOfLine(parts, otherLine);
    const elsewhere = other ? `line ${other.line}${other.file ? ` of ${other.file}` : ""}` : "another line";
    const refusal =
      fate === Fate.rewriting
        ? new Refusal(
            "differs from a loaded row",
            `${named} is loaded already with other values, and an append entity's rows never change.`,
          )
        : new Refusal(
            "one key with different values",
            `${named} is also on ${elsewhere}, with other values. ` +
              "Remove one, or set duplicates: last in the spec if the last should win.",
          );
    return { row, code: "duplicate-key", column: key[0]!.name, value: values.join(", "), refusal, level: "reject" };
  }

  try {
    log.rewind();
    for await (const batch of records.batches) {
      const faults: RowFault[] = [];
      const intents = new Uint8Array(batch.lines.length);
      batch.lines.forEach((line, row) => {
        const fate = fateOf(diff.fates, line);
        if (fate < Fate.contradicted) return;
        intents[row] = Intent.rejected;
        faults.push(faultOf(batch, row, fate));
      });
      log.add(batchProblems({ ...batch, malformed: [] }, faults, intents, log.wanted()));
    }
  } finally {
    await records.close();
  }
}
