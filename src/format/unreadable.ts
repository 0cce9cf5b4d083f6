// Faults that stop the reading of a file. They are thrown only within this folder, and leave it as problems.
import { pgpFormIn } from "../pgp/framing.js";
import type { EntitySpec } from "../spec/entity-spec.js";
import type { Limits } from "../spec/limits.js";
import { messageOf } from "../values/errors.js";
import { type Problem, problem } from "../values/problem.js";
import { markupOf } from "./markup.js";
import { excerpt } from "./text/fields.js";

export class Unreadable extends Error {
  readonly problem: Problem;
  readonly cutShort: string | null;

  constructor(found: Problem, cutShort: string | null = null) {
    super(found.message);
    this.problem = found;
    this.cutShort = cutShort;
  }
}

export function sizeText(bytes: number): string {
  const power = [3, 2, 1].find((candidate) => bytes % 1024 ** candidate === 0) ?? 0;
  return `${bytes / 1024 ** power} ${["bytes", "KiB", "MiB", "GiB"][power]}`;
}

export function overLimit(finding: string, setting: keyof Limits, line: number | null = null): Unreadable {
  const message = `${finding} If such a file is expected, raise limits.${setting} in gateway.yaml.`;
  return new Unreadable(problem("limit", message, { line, cause: `over limits.${setting}` }));
}

export function overRatio(kind: "archive" | "workbook", limits: Limits): Unreadable {
  return overLimit(`The ${kind} unpacks to more than ${limits.unpackRatio} times its size.`, "unpackRatio");
}

export function damagedWorkbook(finding: string): Unreadable {
  const message = `The workbook cannot be read (${excerpt(finding)}). Open it in Excel and save it again.`;
  return new Unreadable(problem("encoding", message, { cause: "damaged workbook" }));
}

/** What an unpacking library's error means. One from the disk stays a fault of the surroundings. */
export function damagedArchive(kind: string, error: unknown): unknown {
  if (error instanceof Unreadable || (error instanceof Error && "syscall" in error)) return error;
  const message = `The ${kind} file is cut short or damaged (${messageOf(error)}). Ask for it again, sent in binary mode.`;
  return new Unreadable(problem("encoding", message, { cause: "damaged archive" }), `its ${kind} data is incomplete`);
}

/** Says what a file is when it is plainly not an extract, or not of the `format` that its spec states. */
export function foreignKind(head: Buffer, spec?: Pick<EntitySpec, "format" | "file">): string | null {
  const kind = markupOf(head);
  if (kind === "html") {
    return "The file is an HTML page, most likely a server's error or sign-in page that was saved in place of the extract. Fetch it again.";
  }
  if (kind && spec && kind !== spec.format) {
    const settings = `"format: ${kind}"${kind === "xml" ? " and the records' path" : ""}`;
    return `The file is ${kind.toUpperCase()}. If this feed's files are, put ${settings} in ${spec.file}: "gateway spec infer" writes such a spec. If it is a server's error, fetch it again.`;
  }
  if (pgpFormIn(head)) return "The data is a PGP file within another file. Have it packed first, and then encrypted.";
  if (head.toString("hex", 0, 4) === "d0cf11e0") {
    return "The file is an old (.xls) or password-protected Office document. Save it as .xlsx, without a password, or as CSV.";
  }
  return null;
}

export function encodingAdvice(spec: EntitySpec): string {
  return `State the file's encoding in ${spec.file}, such as "encoding: windows-1252", or have it sent as UTF-8.`;
}

/** Why text that should be readable is full of NULs. */
export function nulAdvice(head: Buffer): string {
  const pairs = head.toString("latin1", 0, 12);
  const order = /^([^\0]\0){4}/.test(pairs) ? "le" : /^(\0[^\0]){4}/.test(pairs) ? "be" : null;
  return order
    ? `The file looks like UTF-16 without a byte-order mark. Put "encoding: utf-16${order}" in the spec, or have it sent as UTF-8.`
    : "The file holds NUL bytes, so it is not text, or its copy never finished. Ask for it again.";
}
