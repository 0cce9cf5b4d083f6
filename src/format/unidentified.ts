// What can be said of a file that has no spec: why it has none, and whether it may still be arriving.
import type { Specs } from "../spec/entity-spec.js";
import type { Limits } from "../spec/limits.js";
import { NAMELESS_DOCUMENT, type Problem, problem } from "../values/problem.js";
import type { Content } from "./bytes/content.js";
import { UTF8, encodingOf, linesOf } from "./bytes/encoding.js";
import type { Manifest } from "./extract.js";
import { looksEbcdic } from "./mainframe/looks-ebcdic.js";
import { SEARCHED_LINES } from "./manifest.js";
import { markupOf } from "./markup.js";
import { endsAsParquet, isParquet, NO_FOOTER_YET } from "./parquet/signature.js";
import { createHasher, hashOf } from "./proof/hashes.js";
import { endsInLineBreak, excerpt, withoutPadding } from "./text/fields.js";
import { foreignKind, nulAdvice, overLimit, sizeText } from "./unreadable.js";

export function missingManifest({ head, workbook }: Content, specs: Specs, limits: Limits): Problem {
  if (head.length === 0) return problem("manifest-missing", "The file is empty. Ask for it again.", { cause: "empty" });
  const foreign = foreignKind(head);
  if (foreign) return problem("manifest-missing", foreign, { cause: "not an extract" });
  const hasMark = /^(fffe|feff|0000feff)/.test(head.toString("hex", 0, 4));
  // A mainframe's records may hold NULs, and need have no line ends.
  const isBinary =
    isParquet(head) || looksEbcdic(head) || [...specs.entities.values()].some(({ recordLength }) => recordLength);
  if (!hasMark && !isBinary && head.subarray(0, 1024).includes(0))
    return problem("encoding", nulAdvice(head), { line: 1, cause: "NUL" });
  const patterns = [...specs.entities.values()].flatMap((spec) => spec.manifest?.name ?? []);
  const unfit = patterns.length > 0 && `The file's name fits none of ${excerpt(patterns.join(", "))}.`;
  if (isParquet(head)) {
    const message = [
      "The file is Parquet, and nothing says which entity and date it is for.",
      unfit,
      `Rename it, or describe its name, or its control file, under "manifest" in its spec: "gateway spec infer" writes such a spec.`,
    ];
    return problem("manifest-missing", message.filter(Boolean).join(" "), { cause: NAMELESS_DOCUMENT });
  }
  const markup = !workbook && markupOf(head);
  if (markup) {
    const message = [
      `The file is ${markup.toUpperCase()}, and nothing says which entity and date it is for.`,
      unfit,
      `Rename it, or give its spec "format: ${markup}" and describe the file's name, or its control file, under "manifest".`,
    ];
    return problem("manifest-missing", message.filter(Boolean).join(" "), { cause: NAMELESS_DOCUMENT });
  }
  for (const { number, start, end } of linesOf(head, UTF8)) {
    if (end - start > limits.recordBytes && !isBinary) {
      return overLimit(`The line is longer than ${sizeText(limits.recordBytes)}.`, "recordBytes", number).problem;
    }
    if (number === SEARCHED_LINES) break;
  }

  const message = [
    `None of the first ${SEARCHED_LINES} lines is a manifest, ENTITY|DATE|COUNT|HASH, such as CUSTOMER|20090701|2.`,
    unfit,
    workbook && `Only the first visible sheet is read, unless the spec names another with "sheet".`,
    `Have the sender add the line, or add it with "gateway stamp", or describe the file's name under "manifest" in its spec.`,
  ];
  const record = hasMark ? undefined : excerpt(withoutPadding(head.toString("utf8", 0, 1024).split(/[\r\n]/, 1)[0]!));
  return problem("manifest-missing", message.filter(Boolean).join(" "), { line: 1, record });
}

/** Only a file that fits in its head can be told from it. Lines stand in for records, and are never fewer. */
export async function whyCutShort(
  content: Content,
  manifest: Partial<Manifest> | null,
  bodyStart: number,
): Promise<string | null> {
  const { head, whole } = content;
  if (head.length === 0) return "it is empty";
  if (head.subarray(-16).equals(Buffer.alloc(16))) return "it has a stretch that is not written yet";
  // No later byte could give a document with no manifest its feed.
  if (!whole || content.workbook || (!manifest && markupOf(head))) return null;
  if (isParquet(head)) return endsAsParquet(head) ? null : NO_FOOTER_YET;
  const hash = manifest?.hash;
  if (hash?.kind === "xxh64" || hash?.kind === "sha256") {
    const actual = await hashOf([head.subarray(bodyStart)], await createHasher(hash.kind));
    return actual === hash.hex ? null : "it does not match its hash";
  }
  const encoding = await encodingOf(head, "utf-8");
  const text = encoding.decodeLoosely(head);
  if (!endsInLineBreak(Buffer.from(text.slice(-4).replaceAll("\0", ""))))
    return "it has neither a hash nor a final line break";
  const lines = text.split(/\r\n|\r|\n/).length - 1 - (manifest?.line ?? 0);
  return lines < (manifest?.count ?? 0) ? "it has fewer records than its count" : null;
}
