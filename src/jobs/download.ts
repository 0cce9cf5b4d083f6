// Brings one URL to a file, whole or not at all.
import { createReadStream, createWriteStream } from "node:fs";
import { stat } from "node:fs/promises";
import { STATUS_CODES } from "node:http";
import { PassThrough } from "node:stream";
import { buffer } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { createGunzip } from "node:zlib";
import { safeMessage } from "../creds/redact.js";
import { CredentialRefused } from "../creds/store.js";
import { MARKUP_BYTES, markupOf } from "../format/markup.js";
import type { Home } from "../home/home.js";
import { codeOf, HOW_TO_TRUST, isConnectionLost, isSilence, isUntrusted } from "../http/errors.js";
import { proxyFor, TunnelDenied, withAnswer, type Answer } from "../http/send.js";
import { isLoginRefused, messageOf, UsageError } from "../values/errors.js";
import { StepFailure } from "./step-failure.js";

export interface Download {
  url: URL;
  creds?: string;
  headers: Record<string, string>;
  /** The longest silence and the longest whole attempt, in milliseconds. */
  timeout: number;
  timeLimit: number;
  /** Whether to take a body whose end is marked only by the connection closing. */
  unsized: boolean;
}

const ATTEMPTS = 3;
const FIRST_PAUSE_MS = 500;
const LONGEST_PAUSE_MS = 120_000;
const MOST_REDIRECTS = 5;
const REDIRECTS = [301, 302, 303, 307, 308];
const PASSING_STATUSES = [408, 429, 500, 502, 503, 504];
const PASSING_CODES = /^(ECONN|EPIPE|EAI_AGAIN|UND_ERR_PRX_CONN)/;

/** The server may do better in a moment. */
class Busy extends StepFailure {
  /** What `Retry-After` asked for, in milliseconds. */
  readonly wait: number;

  constructor(message: string, wait: number) {
    super(message);
    this.wait = wait;
  }
}

/** The query is left out, since it may hold a key. */
export function shownUrl(url: URL): string {
  return url.origin + url.pathname;
}

/** Where only a proxy says that the body has ended, it is fetched until it has come twice at its greatest size. */
export async function download(home: Home, wanted: Download, out: string): Promise<void> {
  let greatest = 0;
  for (let fetches = 0; fetches < ATTEMPTS; fetches++) {
    const isEndSure = await withRetries(wanted, () => followRedirects(home, wanted, out));
    const { size } = await stat(out);
    if (isEndSure || wanted.unsized || size === greatest) return;
    greatest = Math.max(greatest, size);
  }
  throw failure(wanted, "it has no stated length and keeps coming at other sizes, so it may be cut short.");
}

const failure = ({ url }: Download, why: string) => new StepFailure(`Cannot download ${shownUrl(url)}: ${why}`);

async function withRetries<T>(wanted: Download, fetch: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await fetch();
    } catch (error) {
      if (error instanceof CredentialRefused || error instanceof UsageError) throw error;
      const pause = Math.max(FIRST_PAUSE_MS * 2 ** (attempt - 1), error instanceof Busy ? error.wait : 0);
      if (!mayPass(error) || attempt === ATTEMPTS || pause > LONGEST_PAUSE_MS) throw failure(wanted, explain(error));
      await sleep(pause);
    }
  }
}

/**
 * Returns whether the server itself marked the end of the body. A proxy that sees the plain HTTP may have done that,
 * taking a lost connection for the end.
 */
async function followRedirects(home: Home, wanted: Download, out: string): Promise<boolean> {
  const signal = AbortSignal.timeout(wanted.timeLimit);
  let { url } = wanted;
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    // Headers are where keys go, so they stay with the server that they were written for, as credentials do.
    const own = url.origin === wanted.url.origin ? { creds: wanted.creds, headers: wanted.headers } : {};
    const next = await withAnswer(
      home,
      { url, method: "GET", timeout: wanted.timeout, signal, ...own },
      async (answer) => {
        if (REDIRECTS.includes(answer.statusCode)) return redirectOf(url, answer);
        await save(answer, wanted, home.settings.limits.fileBytes, out);
        return (
          "content-length" in answer.headers ||
          isPacked(answer) ||
          url.protocol === "https:" ||
          !proxyFor(home, { url })
        );
      },
    );
    if (typeof next === "boolean") return next;
    url = next;
  }
  throw new StepFailure(`it redirects more than ${MOST_REDIRECTS} times.`);
}

function redirectOf(from: URL, { headers: { location } }: Answer): URL {
  const to = typeof location === "string" && URL.canParse(location, from.href) ? new URL(location, from) : null;
  if (to && (to.protocol === "https:" || to.protocol === from.protocol)) return to;
  throw new StepFailure(`it redirects to ${to ? `${to.protocol}//${to.host}, which is not secure` : "no address"}.`);
}

const encodingOf = ({ headers }: Answer) => String(headers["content-encoding"] ?? "identity").toLowerCase();
const isPacked = (answer: Answer) => encodingOf(answer).endsWith("gzip");

async function save(answer: Answer, wanted: Download, mostBytes: number, out: string) {
  const { statusCode, headers, body } = answer;
  if (statusCode !== 200) {
    const message = `the answer was ${statusCode} ${STATUS_CODES[statusCode] ?? ""}.`;
    throw PASSING_STATUSES.includes(statusCode)
      ? new Busy(message, waitOf(headers["retry-after"]))
      : new StepFailure(message);
  }
  const packed = isPacked(answer);
  if (!packed && encodingOf(answer) !== "identity")
    throw new StepFailure("it came in an encoding that was not asked for.");

  let bytes = 0;
  async function* withinLimit(chunks: AsyncIterable<Buffer>) {
    for await (const chunk of chunks) {
      bytes += chunk.length;
      if (bytes > mostBytes) throw new StepFailure(`it is larger than limits.fileBytes, ${mostBytes} bytes.`);
      yield chunk;
    }
  }
  await pipeline(body, packed ? createGunzip() : new PassThrough(), withinLimit, createWriteStream(out));
  if (bytes === 0) throw new StepFailure("the answer was empty.");
  if (await isWebPage(out))
    throw new StepFailure("the answer is a web page, not data. Is it an error or sign-in page?");
  if (!(packed || wanted.unsized || "content-length" in headers || "transfer-encoding" in headers)) {
    throw new StepFailure(
      "the server does not say where the file ends, so a cut one would look whole. " +
        "Add unsized: allow to the step to take that risk.",
    );
  }
}

/** Goes by the content: many servers call everything text/html. */
async function isWebPage(path: string): Promise<boolean> {
  return markupOf(await buffer(createReadStream(path, { end: MARKUP_BYTES - 1 }))) === "html";
}

function waitOf(retryAfter: string | string[] | undefined): number {
  const asked = String(retryAfter);
  return (/^\d+$/.test(asked) ? Number(asked) * 1000 : Date.parse(asked) - Date.now()) || 0;
}

/** For a cut between chunks on a connection that was to close, undici has words but no code. */
function isCut(error: unknown): boolean {
  return isConnectionLost(error) || codeOf(error) === "Z_BUF_ERROR" || messageOf(error).includes("Invalid EOF state");
}

function mayPass(error: unknown): boolean {
  if (isLoginRefused(error)) return false;
  if (error instanceof TunnelDenied) return PASSING_STATUSES.includes(error.status);
  return error instanceof Busy || isCut(error) || PASSING_CODES.test(codeOf(error));
}

function explain(error: unknown): string {
  if (isSilence(error)) return "the server fell silent. The step's timeout says how long to wait.";
  if (error instanceof Error && error.name === "TimeoutError") return "it took longer than the step's timeLimit.";
  if (isCut(error)) return "the connection closed before the end of the file.";
  return isUntrusted(error) ? `${safeMessage(error)}. ${HOW_TO_TRUST}` : safeMessage(error);
}
