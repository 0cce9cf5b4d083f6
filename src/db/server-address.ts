// Where a database server is and how to sign in, from its URL. The same parameters serve every engine.
import { readFileSync } from "node:fs";
import { hostOf, isLoopback } from "../system/hosts.js";
import { messageOf, UsageError } from "../values/errors.js";
import type { ServerConfig } from "./database.js";

export const CONNECT_TIMEOUT_MS = 15_000;

export interface ServerAddress {
  host: string;
  port: number | undefined;
  database: string | undefined;
  user: string | undefined;
  password: string | undefined;
  tls: false | { verify: boolean; ca: string | undefined };
  /** The parameters that only one engine has, by their names in lower case. */
  options: Record<string, string | undefined>;
}

type TlsMode = "verify" | "unverified" | "off";

/** Each engine's own spellings are taken too, since URLs are pasted from other tools. None weakens TLS by accident. */
const TLS_MODES: Record<string, Record<string, TlsMode | undefined>> = {
  tls: { verify: "verify", unverified: "unverified", off: "off" },
  sslmode: {
    "verify-full": "verify",
    "verify-ca": "verify",
    require: "verify",
    "no-verify": "unverified",
    disable: "off",
  },
  trustservercertificate: { true: "unverified", false: "verify" },
  encrypt: { true: "verify", false: "off" },
};
const CA_PARAMETERS = ["ca", "sslrootcert"];

export function serverAddress(
  config: Pick<ServerConfig, "url" | "user" | "password"> & { engine: string },
  engineOptions: string[] = [],
): ServerAddress {
  const url = URL.canParse(config.url) ? new URL(config.url) : null;
  if (!url?.hostname) throw new UsageError(`A database URL must look like ${config.engine}://host:port/database.`);
  const options = Object.fromEntries([...url.searchParams].map(([name, value]) => [name.toLowerCase(), value]));
  const stray = Object.keys(options).find(
    (name) => ![...Object.keys(TLS_MODES), ...CA_PARAMETERS, ...engineOptions].includes(name),
  );
  if (stray !== undefined) {
    const allowed = ["tls", "ca", ...engineOptions].join(", ");
    throw new UsageError(`The URL of ${url.host} has an unknown parameter "${stray}". It may have: ${allowed}.`);
  }
  const host = hostOf(url);
  return {
    host,
    port: url.port ? Number(url.port) : undefined,
    database: decoded(url.pathname.slice(1)),
    user: config.user ?? decoded(url.username),
    password: config.password ?? decoded(url.password),
    tls: tlsOf(host, options),
    options,
  };
}

function decoded(part: string): string | undefined {
  try {
    return decodeURIComponent(part) || undefined;
  } catch {
    throw new UsageError("A database URL has a % that starts no escape. Write it as %25.");
  }
}

function tlsOf(host: string, options: ServerAddress["options"]): ServerAddress["tls"] {
  const modes = Object.entries(TLS_MODES).flatMap(([name, values]) => {
    const value = options[name]?.toLowerCase();
    if (value === undefined) return [];
    if (Object.hasOwn(values, value)) return [values[value]];
    throw new UsageError(`${name}=${value} in the URL of ${host} must be one of: ${Object.keys(values).join(", ")}.`);
  });
  const caFile = CA_PARAMETERS.map((name) => options[name]).find(Boolean);
  if (modes.includes("off") || (isLoopback(host) && modes.length === 0 && !caFile)) return false;
  return { verify: !modes.includes("unverified"), ca: caFile && readCa(caFile) };
}

function readCa(file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    throw new UsageError(`The CA file that a database URL names cannot be read: ${messageOf(error)}`);
  }
}

/** Says which server, why and what to do. It has no `cause`, since a driver's error may hold the settings. */
export function connectionFailure(engine: string, address: ServerAddress, error: unknown): string {
  const { host, port, database, password } = address;
  const reason = messageOf(error).replace(/\.$/, "");
  const advice = /certificate|\bSSL\b|\bTLS\b/i.test(reason)
    ? " Add ?ca=FILE to the URL to trust your own authority, or ?tls=unverified or ?tls=off to do without the check."
    : "";
  const place = `${host}${port ? `:${port}` : ""}${database ? `/${database}` : ""}`;
  return `Cannot connect to ${engine} at ${place}: ${password ? reason.replaceAll(password, "***") : reason}.${advice}`;
}
