// Opens the body of an identified file, which may be in its sender's form or be the entity's own export.
import type { Limits } from "../../spec/limits.js";
import { type Content, openContent, withContent } from "../bytes/content.js";
import type { Extract } from "../extract.js";
import type { Opening } from "../proof/byte-hash.js";
import { type Tally, countRecords } from "../proof/tally.js";
import { Unreadable } from "../unreadable.js";
import { type Body, type BodyOptions, openBody } from "./body.js";

/** An export has no line but its rows, so its manifest counts every one. */
function countsEveryLine({ file, manifest, spec }: Extract, options: BodyOptions): Promise<boolean> {
  return withContent(openContent(file.path, options.limits, spec, true), async (content) => {
    const { layout, pieces } = await openBody(content, { ...options, isExport: async () => true });
    const tally: Tally = { records: 0, strayQuote: null };
    try {
      for await (const piece of pieces) countRecords(tally, piece, layout);
    } catch (error) {
      if (error instanceof Unreadable) return false;
      throw error;
    }
    return tally.records === manifest.count;
  });
}

export function openExtractBody(
  content: Content,
  extract: Extract,
  opening: Opening,
  { limits, onBytes }: { limits: Limits; onBytes?: BodyOptions["onBytes"] },
): Promise<Body> {
  const { spec, manifest, hasLoadedBefore, takenByOthers } = extract;
  const copy = extract.file.mend?.copy;
  const options = { ...opening, spec, date: manifest.date, limits, hasLoadedBefore, takenByOthers, isCopy: !!copy };
  const isExport = async () => copy?.isRejects ?? countsEveryLine(extract, options);
  return openBody(content, { ...options, onBytes, isExport });
}
