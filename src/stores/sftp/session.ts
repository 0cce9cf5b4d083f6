// Requests to an SFTP server as promises. Each one ends, even if the connection is lost or the server falls silent.
import type { SFTPWrapper } from "ssh2";
import { PathRefused } from "../store.js";
import type { SignedIn } from "./sign-in.js";

type Done<T> = (error?: Error | null, value?: T) => void;

export interface Session {
  /** `path` is for the message. At the end of a file or a folder, it gives undefined. */
  ask<T = void>(path: string, request: (sftp: SFTPWrapper, done: Done<T>) => void): Promise<T>;
  /** For one of OpenSSH's extensions. Returns false where the server lacks it. */
  askIfAble(path: string, request: (sftp: SFTPWrapper, done: Done<void>) => void): Promise<boolean>;
  close(): void;
}

const STATUS = { end: 1, missing: 2, noConnection: 6, connectionLost: 7 };

export async function startSession({ client, socket }: SignedIn, timeout: number): Promise<Session> {
  const waiting = new Set<(error: Error) => void>();
  let ended: Error | undefined;
  const silence = setTimeout(() => {
    if (waiting.size > 0) end(new Error("The server fell silent. The connection's timeout says how long to wait."));
  }, timeout);

  function end(error: Error): void {
    ended ??= error;
    clearTimeout(silence);
    socket.destroy();
    for (const reject of waiting) reject(ended);
    waiting.clear();
  }
  const lost = () => end(new Error("The connection was lost."));
  client.on("error", lost).on("close", lost);

  function call<T>(request: (done: Done<T>) => void, explain: (error: Error) => Error | undefined): Promise<T> {
    return new Promise((resolve, reject) => {
      if (ended) return reject(ended);
      request((error, value) => {
        const failure = error && explain(error);
        if (!waiting.delete(reject)) return;
        silence.refresh();
        if (failure) reject(failure);
        else resolve(value as T);
      });
      if (waiting.size === 0) silence.refresh();
      waiting.add(reject);
    });
  }

  const sftp = await call<SFTPWrapper>(
    (done) => client.sftp(done),
    (error) => new Error(`The server would not start SFTP: ${error.message}.`),
  ).catch((error: Error) => {
    end(error);
    throw error;
  });
  sftp.on("error", lost).on("close", lost);

  function explain(path: string, error: Error): Error | undefined {
    const status = "code" in error && error.code;
    if (status === STATUS.end) return undefined;
    if (typeof status === "number" && status !== STATUS.noConnection && status !== STATUS.connectionLost)
      return new PathRefused(`${path}: ${error.message}.`, { isMissing: status === STATUS.missing });
    lost();
    return ended;
  }

  const ask: Session["ask"] = (path, request) =>
    call(
      (done) => request(sftp, done),
      (error) => explain(path, error),
    );

  return {
    ask,
    askIfAble: (path, request) =>
      ask(path, request).then(
        () => true,
        (error: Error) => (/not support|unsupported/i.test(error.message) ? false : Promise.reject(error)),
      ),
    close() {
      client.end();
      end(new Error("The connection was closed."));
    },
  };
}
