// Signed requests to one bucket. The key comes from the credential store, and from nowhere else.
import { createHash } from "node:crypto";
import { STATUS_CODES } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { AwsV4Signer } from "aws4fetch";
import { withCredential, type Credential } from "../../creds/store.js";
import type { Home } from "../../home/home.js";
import { HOW_TO_TRUST, isConnectionLost, isSilence, isUntrusted } from "../../http/errors.js";
import { bodyOf, withAnswer, type Answer, type Sending } from "../../http/send.js";
import type { StoreConnection } from "../../spec/store-settings.js";
import { isLoginRefused, LoginRefused, messageOf, UsageError } from "../../values/errors.js";
import { PathRefused, type Opening } from "../store.js";
import { parseXml, textOf, type Element } from "./xml.js";

export interface Request {
  method: Sending["method"];
  key: string;
  query?: Record<string, string>;
  headers?: Record<string, string>;
  body?: Buffer;
  /** How many bytes the service must take in or copy before it can answer. */
  work?: number;
}

export interface Bucket {
  name: string;
  /** Throws for any answer but a success. */
  send<T>(request: Request, read: (answer: Answer) => Promise<T>): Promise<T>;
  /** For a request whose success is a document with this root. */
  ask(request: Request, root: string): Promise<Element>;
}

/** The service answered, with this status. */
export class Declined extends PathRefused {
  readonly status: number;

  constructor(message: string, status: number) {
    super(message, { isMissing: status === 404 });
    this.status = status;
  }
}

/** The service may do better in a moment. */
class Busy extends Error {}

const ATTEMPTS = 3;
const FIRST_PAUSE_MS = 250;
const SLOWEST_BYTES_PER_MS = 32;
const MOST_XML_BYTES = 16 * 2 ** 20;
const BAD_KEY = ["InvalidAccessKeyId", "SignatureDoesNotMatch"];
const BUSY_STATUSES = [429, 500, 502, 503, 504];

/** As the signature spells it. */
const encoded = (text: string) =>
  encodeURIComponent(text).replace(/[!'()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
export const encodedKey = (key: string): string => key.split("/").map(encoded).join("/");

/** Amazon's certificate does not cover a bucket with a dot in its name as a host. */
export function addressOf({ url, endpoint, region = "us-east-1" }: StoreConnection): string {
  const bucket = new URL(url).hostname;
  if (endpoint) return `${endpoint.replace(/\/+$/, "")}/${bucket}`;
  const amazon = `s3.${region}.amazonaws.com${region.startsWith("cn-") ? ".cn" : ""}`;
  return /^[a-z\d-]+$/.test(bucket) ? `https://${bucket}.${amazon}` : `https://${amazon}/${bucket}`;
}

export function bucketOf(home: Home, connection: StoreConnection, { again, signal }: Required<Opening>): Bucket {
  const { creds, region = "us-east-1" } = connection;
  const signingKeys = new Map<string, ArrayBuffer>();
  let accepted: Credential | undefined;

  async function exchange<T>(request: Request, login: Credential | null, read: (answer: Answer) => Promise<T>) {
    const { method, key, query = {}, body, work = body?.length ?? 0 } = request;
    const search = Object.entries(query).map(([name, value]) => `${name}=${encoded(value)}`);
    const url = new URL(`${addressOf(connection)}/${encodedKey(key)}${search.length ? "?" : ""}${search.join("&")}`);
    // The service checks the body against this, so nothing that was damaged on the way is stored.
    const digest = createHash("sha256").update(body ?? "");
    let headers: Record<string, string> = { ...request.headers, "x-amz-content-sha256": digest.digest("hex") };
    if (login) {
      const keys = { accessKeyId: login.user, secretAccessKey: login.secret, cache: signingKeys };
      const signer = new AwsV4Signer({ method, url: url.href, headers, service: "s3", region, ...keys });
      headers = Object.fromEntries((await signer.sign()).headers);
    }
    const timeout = connection.timeout + Math.ceil(work / SLOWEST_BYTES_PER_MS);
    // A signal of its own, since each request leaves a listener on it.
    return withAnswer(
      home,
      { url, method, headers, body, timeout, signal: AbortSignal.any([signal]) },
      async (answer) => {
        if (answer.statusCode >= 300) throw failureOf(connection, request, answer, await documentOf(answer));
        return read(answer);
      },
    );
  }

  /** Until the key has been accepted, requests take turns as logins do, so that a wrong one is sent once. */
  async function signed<T>(request: Request, read: (answer: Answer) => Promise<T>): Promise<T> {
    if (creds === undefined || accepted) return exchange(request, accepted ?? null, read);
    const first = async (login: Credential): Promise<() => Promise<T>> => {
      if (login.user === "")
        throw new UsageError(`"${creds}" has no access key id. Run: gateway creds set ${creds} --user ACCESS_KEY_ID`);
      try {
        const result = await exchange(request, login, read);
        accepted = login;
        return async () => result;
      } catch (error) {
        if (error instanceof KeyRefused) throw new LoginRefused(error.message);
        // Neither a key that lacks one right nor the proxy's refusal is a refusal of this login.
        if (error instanceof Declined) return () => Promise.reject(error);
        throw isLoginRefused(error) ? new Error(messageOf(error)) : error;
      }
    };
    return (await withCredential(home, creds, first, { again }))();
  }

  async function send<T>(request: Request, read: (answer: Answer) => Promise<T>): Promise<T> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await signed(request, read);
      } catch (error) {
        if (!(error instanceof Busy) || attempt === ATTEMPTS) throw inPlainWords(error);
        await sleep(FIRST_PAUSE_MS * 2 ** (attempt - 1), undefined, { signal });
      }
    }
  }

  return {
    name: new URL(connection.url).hostname,
    send,
    ask: (request, root) =>
      send(request, async (answer) => {
        const document = await documentOf(answer);
        if (document?.name === root) return document;
        // A copy that fails after it has begun still has the status 200.
        if (document?.name === "Error") throw new Busy(`${textOf(document, "Code")}: ${textOf(document, "Message")}`);
        throw new Error(`The answer was cut short, or is not from an S3 service: it is no ${root}.`);
      }),
  };
}

class KeyRefused extends Error {}

async function documentOf(answer: Answer): Promise<Element | null> {
  const body = await bodyOf(answer, MOST_XML_BYTES);
  return body && parseXml(body.toString());
}

function failureOf(connection: StoreConnection, request: Request, answer: Answer, document: Element | null): Error {
  const { statusCode: status, headers } = answer;
  const code = textOf(document, "Code");
  const words = code ? `${code}: ${textOf(document, "Message")}` : `${status} ${STATUS_CODES[status] ?? ""}`;
  const said = `The service answered ${words.replace(/\.?\s*$/, ".")}`;
  const region = String(headers["x-amz-bucket-region"] ?? textOf(document, "Region"));
  if (BAD_KEY.includes(code)) return new KeyRefused(said);
  if (BUSY_STATUSES.includes(status)) return new Busy(said);
  if (code === "NoSuchBucket") return new Error(`${said} Check the bucket's name in its url.`);
  if (code === "RequestTimeTooSkewed") return new Error(`${said} Set this machine's clock.`);
  if (status !== 404 && status < 403 && region && region !== (connection.region ?? "us-east-1"))
    return new UsageError(`The bucket is in another region. Put region: ${region} in connections.${connection.name}.`);
  const advice = status === 403 && connection.creds === undefined ? " The connection has no creds." : "";
  return new Declined(`${request.key || request.query?.prefix || "/"}: ${said}${advice}`, status);
}

function inPlainWords(error: unknown): unknown {
  if (isSilence(error)) return new Error("The service fell silent. The connection's timeout says how long to wait.");
  if (isConnectionLost(error)) return new Error("The connection was lost.");
  return isUntrusted(error) ? new Error(`${messageOf(error)}. ${HOW_TO_TRUST}`) : error;
}
