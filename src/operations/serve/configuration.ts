import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { openHome, type Home } from "../../home/home.js";
import { faultOf, specFaults } from "../../intake/fault.js";
import { readSpecs } from "../../spec/read-specs.js";
import { noteFaults, type Configuration, type Serving } from "./service.js";

/** A spec may draw on a file that lies outside the spec folder, so everything is read again this often. */
const REREAD_MS = 60_000;

/** Rereads the settings and specs when their files change. An edit that breaks the settings leaves the old ones. */
export function followConfiguration(first: Home, serving: Pick<Serving, "faults" | "log">): () => Configuration {
  let stamp = stampOf(first);
  let readAt = Date.now();
  let current = { home: first, specs: readSpecs(first.dir, first.settings) };
  noteFaults(serving, "configuration", specFaults(current.specs));

  return () => {
    const now = stampOf(first);
    if (now === stamp && Date.now() - readAt < REREAD_MS) return current;
    if (now !== stamp) serving.log.info("The specs or settings have changed, and are read again.");
    [stamp, readAt] = [now, Date.now()];
    const faults = [];
    let { home, specs } = current;
    try {
      home = openHome(first.dir);
    } catch (error) {
      faults.push(faultOf(error, "The earlier settings stay in force"));
    }
    try {
      specs = readSpecs(home.dir, home.settings);
    } catch (error) {
      faults.push(faultOf(error, "The earlier specs stay in force"));
    }
    noteFaults(serving, "configuration", [...faults, ...specFaults(specs)]);
    return (current = { home, specs });
  };
}

function stampOf({ dir, folders }: Home): string {
  try {
    const specs = readdirSync(folders.spec, { recursive: true, encoding: "utf8" }).map((name) =>
      join(folders.spec, name),
    );
    const stamps = [join(dir, "gateway.yaml"), ...specs].map((path) => {
      const stats = statSync(path, { throwIfNoEntry: false });
      return `${path} ${stats?.size} ${stats?.mtimeMs} ${stats?.ctimeMs}`;
    });
    return stamps.join("\n");
  } catch (error) {
    return String(error);
  }
}
