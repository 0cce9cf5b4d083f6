// The format of a spec with a `recordLength`: records of bytes, with no line ends.
import type { EntitySpec } from "../../spec/entity-spec.js";
import { hexText } from "../../values/parsers/stored.js";
import { problem } from "../../values/problem.js";
import { plural } from "../../values/words.js";
import type { RecordFormat } from "../record-format.js";
import { createBatcher } from "../text/batcher.js";
import { openTextReader } from "../text/reader.js";
import { Unreadable } from "../unreadable.js";
import { createRecordBatcher } from "./batcher.js";
import { copyRecords } from "./copies.js";

const SHOWN_BYTES = 32;
/** What an editor or a transfer may add to a file: a line end in ASCII or EBCDIC, and a Ctrl-Z. */
const ADDED = /^(0d0a|0a|0d25|25|15)?(1a)?$/;

function cutRecord(rest: Buffer, line: number, { recordLength, file }: EntitySpec): Unreadable {
  const shown = hexText(rest.subarray(0, SHOWN_BYTES)) + (rest.length > SHOWN_BYTES ? "…" : "");
  const message =
    `Record ${line} is the last, and has only ${plural(rest.length, "byte")} of ${recordLength}: ${shown}. ` +
    `The file is cut short, or was not sent in binary mode: ask for it again. If every file has this, correct "recordLength" in ${file}.`;
  return new Unreadable(problem("row-shape", message, { line, cause: "cut record" }), "it ends within a record");
}

export const byteRecords: RecordFormat = {
  fits: (_, spec) => spec.recordLength !== undefined,
  isRendered: false,
  copyRecords,
  async open(content, request) {
    const { spec } = request.extract;
    const length = spec.recordLength!;
    let size = 0;
    let rest = Buffer.alloc(0);
    function onBytes(bytes: Buffer): void {
      request.onBytes(bytes);
      const last = Buffer.concat([rest, bytes.subarray(-length)]);
      rest = last.subarray(last.length - ((size += bytes.length) % length));
    }

    let isOfBytes = false;
    const reader = await openTextReader(content, { ...request, onBytes }, (options) => {
      // The entity's own export is delimited.
      isOfBytes = options.layout.byteRecords ?? false;
      return isOfBytes ? createRecordBatcher(options) : createBatcher(options);
    });
    if (!isOfBytes) return reader;
    async function* pieces() {
      yield* reader.pieces;
      if (!ADDED.test(rest.toString("hex"))) throw cutRecord(rest, Math.ceil(size / length), spec);
    }
    return { ...reader, pieces: pieces(), endsInLineBreak: () => null, endsInOpenValue: () => false };
  },
};
