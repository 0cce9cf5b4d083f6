// Checks a job's steps against the settings and specs, so that a mistake shows when it is made and not at 6 a.m.
import { dirname, resolve } from "node:path";
import type * as z from "zod";
import { UsageError } from "../../values/errors.js";
import { parseFeed, type Feed } from "../../values/feed.js";
import type { Specs } from "../entity-spec.js";
import { isSafeName, SAFE_NAME } from "../safe-name.js";
import type { Settings } from "../settings.js";
import { readSites } from "../sites.js";
import { sqlName } from "../sql-name.js";
import { pathOn, storeNamed, type Place } from "../store-settings.js";
import { readText, type YamlFile } from "../yaml/file.js";
import { didYouMean, type YamlPath } from "../yaml/messages.js";
import { CURSOR_PARAMETER, DATE_PARAMETERS } from "./job-spec.js";
import type { Call, Command, Connection, DownloadStep, ExtractStep, Step } from "./job-spec.js";
import type { jobSchema } from "./schema.js";
import { objectionTo } from "./script-checks.js";
import { engineOf, parametersIn } from "./sql-text.js";
import { fillTemplate } from "./template.js";

type Written = z.output<typeof jobSchema>;
type WrittenStep = Required<Written["steps"][number]>;

export interface JobReading extends YamlFile<Written> {
  /** Where the job's file is. */
  folder: string;
  settings: Settings;
  specs: Specs;
}

const SOME_DATES = { date: "2000-01-01", from: "2000-01-01", to: "2000-01-01", until: "2000-01-02" };

export function readStep(reading: JobReading, step: Partial<WrittenStep>, at: YamlPath): Step {
  if (Object.keys(step).length !== 1) {
    throw reading.errorAt(at, "a step is one of download, extract, sql or export. Start each with a dash.");
  }
  if (step.download) return readDownload(reading, step.download, [...at, "download"]);
  if (step.extract) return readExtract(reading, step.extract, [...at, "extract"]);
  if (step.sql) return { kind: "sql", ...readCall(reading, step.sql, [...at, "sql"], false) };
  const { entity, changes, encryptTo } = step.export!;
  const to = readPlace(reading, step.export!.to, [...at, "export", "to"]);
  const feed = feedNamed(reading, entity, [...at, "export", "entity"]);
  const someSource = reading.specs.entities.get(feed.entity)!.sources?.[0];
  placed(reading, [...at, "export", "to"], () => fillTemplate(to.path, SOME_DATES, someSource));
  if (feed.source === null && dirname(`${to.path}.`).includes("{source}")) {
    throw reading.errorAt([...at, "export", "to"], "{source} may be in the file's name, but not in a folder's.");
  }
  return { kind: "export", feed, changes, to, encryptTo };
}

/** On a connection, a path that ends in `/` is a folder. */
function readPlace(reading: JobReading, written: WrittenStep["export"]["to"], at: YamlPath): Place {
  if (typeof written === "string") return { connection: null, path: written };
  const connection = storeNamed(reading, reading.settings.stores, written.connection, [...at, "connection"]);
  const path = pathOn(reading, connection, written.path, [...at, "path"]);
  return { connection, path: path !== "/" && /(^|\/)\.{0,2}$/.test(written.path) ? `${path}/` : path };
}

/** Gives an error the line of the setting that caused it. */
function placed<T>(reading: JobReading, at: YamlPath, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw error instanceof UsageError ? reading.errorAt(at, error.message) : error;
  }
}

function readDownload(reading: JobReading, written: WrittenStep["download"], at: YamlPath): DownloadStep {
  const { entity, headers, unsized, ...rest } = written;
  const feed = entity === undefined ? null : madeFeed(reading, entity, [], true, [...at, "entity"]);
  const url = placed(reading, [...at, "url"], () => fillTemplate(written.url, SOME_DATES, feed?.source));
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url)) {
    throw reading.errorAt([...at, "url"], "url must be an address that starts with https:// or http://.");
  }
  // In lower case, so that each takes the place of the gateway's own header of that name.
  const named = [...(headers ?? [])].map(([name, value]) => [name.toLowerCase(), value]);
  return { kind: "download", ...rest, feed, headers: Object.fromEntries(named), unsized: unsized === "allow" };
}

function readExtract(reading: JobReading, written: WrittenStep["extract"], at: YamlPath): ExtractStep {
  const { entity, control } = written;
  const to = written.to === undefined ? undefined : readPlace(reading, written.to, [...at, "to"]);
  const call = readCall(reading, written, at, true);
  const sources = call.connections.flatMap(({ site }) => (site ? [site.source] : []));
  const feed = madeFeed(reading, entity, sources, to === undefined, [...at, "entity"]);
  if (control) checkParameters(reading, call.connections, { sql: control }, [...at, "control"], { single: true });
  if (to !== undefined) {
    placed(reading, [...at, "to"], () => fillTemplate(to.path, SOME_DATES, sources[0] ?? feed.source));
    if (to.path.endsWith("/")) throw reading.errorAt([...at, "to"], `${to.path} is a folder. Name a file.`);
    if (sources.length > 0 && !to.path.includes("{source}")) {
      throw reading.errorAt([...at, "to"], "every site would write this one file. Put {source} in its name.");
    }
  }
  return { kind: "extract", ...call, feed, to, control };
}

export function feedNamed({ specs, errorAt }: JobReading, name: string, at: YamlPath): Feed {
  const feed = parseFeed(name);
  const spec = specs.entities.get(feed.entity);
  if (spec && (feed.source === null || spec.sources?.includes(feed.source))) return feed;
  if (spec) throw errorAt(at, `${feed.source} is not among the sources in ${spec.file}.`);
  const broken = specs.broken.find(({ entity }) => entity === feed.entity);
  if (broken) throw errorAt(at, `${feed.entity} cannot be used until its spec is mended: ${broken.message}`);
  throw errorAt(at, `there is no spec for the entity ${feed.entity}.${didYouMean(feed.entity, specs.entities.keys())}`);
}

/** The feed of a file that a step makes. One that is delivered elsewhere needs no spec here. */
function madeFeed(reading: JobReading, name: string, sites: string[], loadsHere: boolean, at: YamlPath): Feed {
  const feed = loadsHere ? feedNamed(reading, name, at) : parseFeed(name);
  const spec = reading.specs.entities.get(feed.entity);
  const refuse = (message: string) => reading.errorAt(at, message);
  if (![feed.entity, feed.source ?? feed.entity].every(isSafeName)) throw refuse(`entity must be ${SAFE_NAME}.`);
  if (sites.length > 0 && feed.source !== null) throw refuse(`each site is its own source. Write just ${feed.entity}.`);
  if (reading.value.window && spec?.mode === "snapshot") {
    throw refuse(
      `${feed.entity} is a snapshot, so a window would delete every row outside it. ` +
        "Remove the job's window, or give the entity the mode delta or append.",
    );
  }
  if (!loadsHere) return feed;
  if (sites.length > 0 && !spec!.sources) throw refuse(`${spec!.file} needs sources: with the path of the sites file.`);
  if (sites.length === 0 && spec!.sources && feed.source === null) {
    throw refuse(`${feed.entity} has sources. Name one, as in ${feed.entity}@${spec!.sources[0]}.`);
  }
  return feed;
}

function readCall(reading: JobReading, written: WrittenStep["sql"], at: YamlPath, single: boolean): Call {
  const { connection, sites, sql, file, procedure, params, parallel, timeLimit } = written;
  const refuse = (message: string) => reading.errorAt(at, message);
  if ((connection === undefined) === (sites === undefined)) throw refuse("give either a connection or sites.");
  if ([sql, file, procedure].filter(Boolean).length !== 1) throw refuse("give one of sql, file or procedure.");
  if (params && !procedure) throw refuse("params goes with a procedure. In sql, write a parameter as :name.");

  const connections = connection
    ? [connectionNamed(reading, connection, [...at, "connection"])]
    : placed(reading, [...at, "sites"], () => siteConnections(reading, sites!));
  const command = procedure
    ? { procedure, params: (params ?? []).map(sqlName) }
    : { sql: sql ?? placed(reading, [...at, "file"], () => readText(resolve(reading.folder, file!), file!)) };
  checkParameters(reading, connections, command, at, { single });
  return { connections, command, parallel, timeLimit };
}

export function connectionNamed({ settings, errorAt }: JobReading, name: string, at: YamlPath): Connection {
  if (name === "target") return { name, engine: settings.target.engine, url: null };
  const connection = settings.connections.get(name);
  if (connection) return { name, engine: engineOf(connection.url)!, ...connection };
  if (settings.stores.has(name)) throw errorAt(at, `the connection ${name} holds files, and SQL needs a database.`);
  const hint = didYouMean(name, ["target", ...settings.connections.keys()]);
  throw errorAt(at, `gateway.yaml has no connection named ${name}.${hint}`);
}

function siteConnections({ folder }: JobReading, file: string): Connection[] {
  return readSites(resolve(folder, file)).map((site) => {
    const engine = engineOf(site.url);
    if (engine) return { name: site.source, engine, url: site.url, creds: site.creds, site };
    throw new UsageError(
      `${file} line ${site.line}: the url must start with postgres://, mssql://, oracle:// or sqlite:.`,
    );
  });
}

export function checkParameters(
  reading: JobReading,
  connections: Connection[],
  command: Command,
  at: YamlPath,
  { single = false },
) {
  const refuse = (message: string) => reading.errorAt(at, message);
  const columns = [...(connections[0]!.site?.fields.keys() ?? [])].filter((name) => name !== "url" && name !== "creds");
  const known = [...DATE_PARAMETERS, ...columns];
  const clash = DATE_PARAMETERS.find((name) => columns.includes(name));
  if (clash) throw refuse(`the sites file has a column named ${clash}, which is the run's own parameter. Rename it.`);

  for (const engine of new Set(connections.map((connection) => connection.engine))) {
    const isQuery = "sql" in command;
    if (!isQuery && engine === "sqlite") throw refuse("SQLite has no procedures. Use sql.");
    const objection = isQuery && objectionTo(command.sql, engine, single);
    if (objection) throw refuse(objection);
    const used = isQuery ? parametersIn(command.sql, engine) : command.params;
    const allowed = engine !== "mssql" && !isQuery && single ? [...known, CURSOR_PARAMETER] : known;
    const unknown = used.find((name) => !allowed.includes(name));
    if (unknown !== undefined)
      throw refuse(`there is no parameter ${unknown}. The parameters here are: ${allowed.join(", ")}.`);
  }
}
