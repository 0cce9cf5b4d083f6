// Tells, before a sample is read, that it is EBCDIC, or that its records have no line ends.
import { isUtf8 } from "node:buffer";
import { stat } from "node:fs/promises";
import { openMember, withContent } from "../../format/bytes/content.js";
import { encodingOf } from "../../format/bytes/encoding.js";
import { looksEbcdic } from "../../format/mainframe/looks-ebcdic.js";
import { findManifest } from "../../format/manifest.js";
import { markupOf } from "../../format/markup.js";
import { isParquet } from "../../format/parquet/signature.js";
import { isEbcdic as isEbcdicName } from "../../spec/ebcdic.js";
import { DEFAULT_LIMITS } from "../../spec/limits.js";
import { UsageError } from "../../values/errors.js";
import type { SampleOptions } from "../sample.js";
import { hasLines, recordLengthOf } from "./record-length.js";

const UNMARKED_UTF16 = /^(([ -~]\0){4}|(\0[ -~]){4})/;

/** What the first sample adds to the options. */
export async function formOf(path: string, options: SampleOptions): Promise<SampleOptions> {
  if (!(await stat(path).catch(() => null))?.isFile()) return {};
  return withContent(openMember(path, DEFAULT_LIMITS, options.member), async ({ head, whole, workbook }) => {
    const isEbcdic = options.encoding === undefined && !isUtf8(head) && looksEbcdic(head);
    const encoding = await encodingOf(head, isEbcdic ? "cp037" : (options.encoding ?? "utf-8"));
    const isOther = encoding.lf.length > 1 || markupOf(head) || UNMARKED_UTF16.test(head.toString("latin1", 0, 8));
    if (workbook || isParquet(head) || isOther || encoding.mark.length > 0) return {};
    const body = head.subarray(findManifest(head, encoding, () => false)?.bodyStart);
    const recordLength = options.recordLength ?? recordLengthOf(body, whole, encoding.name) ?? undefined;
    if (recordLength === undefined && isEbcdicName(encoding.name) && !hasLines(encoding.decodeLoosely(body))) {
      throw new UsageError(
        `${path}: The file is EBCDIC with no line ends, and too few of its records are alike to show their length. ` +
          "Ask the sender for it (LRECL), and add it, as in --record-length 80.",
      );
    }
    return { recordLength, ...(isEbcdic && { encoding: encoding.name, isEncodingGuessed: true }) };
  });
}
