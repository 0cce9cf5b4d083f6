import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import fc from "fast-check";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { encodingOf } from "../../../src/format/bytes/encoding.js";
import { propertyRuns } from "../../support/property.js";

const NAMES = ["windows-1250", "windows-1252", "iso-8859-1", "iso-8859-7", "koi8-r", "cp437", "cp864", "ascii"];
const TWO_BYTE_NAMES = ["shift_jis", "gbk"];
const chunk = fc.oneof(fc.uint8Array(), fc.uint8Array({ max: 0x7f })).map((bytes) => Buffer.from(bytes));

test.each([...NAMES, ...TWO_BYTE_NAMES])(
  "%s is read as iconv-lite reads it, and a byte that it lacks stays bad",
  (name) =>
    fc.assert(
      fc.asyncProperty(fc.array(chunk), async (chunks) => {
        const { toUtf8 } = await encodingOf(Buffer.alloc(0), name);
        const bytes = await buffer(toUtf8(Readable.from(chunks)));
        const parts = iconv.decode(Buffer.concat(chunks), name).split(/[\x80-\x9f\ufffd]/);
        expect(bytes.toString("hex")).toBe(parts.map((part) => Buffer.from(part).toString("hex")).join("ff"));
      }),
      propertyRuns(60),
    ),
);
