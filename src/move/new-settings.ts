// The settings that a home has after a move, and how they are written down.
import { chmodSync, chownSync, existsSync, realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { loginIn, setCredential } from "../creds/store.js";
import type { Home } from "../home/home.js";
import { readSettings, SETTINGS_FILE } from "../spec/settings.js";
import { withTarget } from "../spec/with-target.js";
import { readText } from "../spec/yaml/file.js";
import { syncFile, syncFolder } from "../system/disk.js";
import { messageOf, UsageError } from "../values/errors.js";

/** As an admin typed it. The URL may hold `${NAME}`. */
export interface Destination {
  to: string;
  creds?: string;
  distributed?: boolean;
}

const pathOf = ({ dir }: Home) => join(dir, SETTINGS_FILE);

function settingsText(home: Home, { to, creds, distributed }: Destination): string {
  const text = existsSync(pathOf(home)) ? readText(pathOf(home), SETTINGS_FILE) : "";
  const given = { ...(creds !== undefined && { creds }), ...(distributed && { distributed: "true" }) };
  // The old server's credential must not be sent to the new one.
  const isNamed = to === home.settings.target.url;
  return withTarget(text, isNamed ? given : { url: to, creds: undefined, distributed: undefined, ...given });
}

/** The home as it will be. Nothing is written. */
export function homeAt(home: Home, destination: Destination): Home {
  if (destination.creds !== undefined && passwordIn(home, destination))
    throw new UsageError("Give the password either in the URL or with --creds, not both.");
  try {
    return { ...home, settings: readSettings(home.dir, settingsText(home, destination)) };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    throw new UsageError(`${SETTINGS_FILE} cannot take this target: ${error.message.replace(/^.*? line \d+: /, "")}`);
  }
}

/** A password that was typed into the URL, with the name of the credential that will hold it. */
export function passwordIn({ settings }: Home, { to }: Destination) {
  const url = URL.canParse(to) && !to.includes("${") && to !== settings.target.url ? new URL(to) : null;
  const login = url?.password ? loginIn(url) : null;
  if (!url || !login) return null;
  const name = `target-${url.host}${url.pathname}`
    .replace(/[^a-z\d]+/gi, "-")
    .slice(0, 64)
    .replace(/-$/, "");
  return { name, login, url: Object.assign(url, { username: "", password: "" }).href };
}

/** gateway.yaml is often shared, so a password goes among the credentials instead. */
export function storePassword(home: Home, destination: Destination): Destination {
  const typed = passwordIn(home, destination);
  if (!typed) return destination;
  setCredential(home, typed.name, typed.login.secret, { user: typed.login.user });
  return { ...destination, to: typed.url, creds: typed.name };
}

/** The file is replaced whole, and keeps its owner and permissions. It is read afresh, since a move may take hours. */
export async function writeSettings(home: Home, destination: Destination): Promise<void> {
  const text = settingsText(home, destination);
  readSettings(home.dir, text);
  const before = statSync(pathOf(home), { throwIfNoEntry: false });
  const path = before ? realpathSync(pathOf(home)) : pathOf(home);
  const draft = `${path}.part`;
  try {
    rmSync(draft, { force: true });
    writeFileSync(draft, text, { mode: before ? 0o600 : 0o666 });
    await syncFile(draft);
    if (before && process.getuid?.() === 0) chownSync(draft, before.uid, before.gid);
    if (before) chmodSync(draft, before.mode);
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw new Error(
      `Every table is copied and equal, but ${SETTINGS_FILE} could not be written: ${messageOf(error)}. ` +
        "Set its target yourself, with serve stopped, and the home goes there.",
      { cause: error },
    );
  }
  await syncFolder(dirname(path));
}
