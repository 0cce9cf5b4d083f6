// Loads a file that was sent to the API. This runs in the page's child process.
import type { Home } from "../../home/home.js";
import type { Fault } from "../../intake/fault.js";
import { sentOrigin } from "../../intake/sent/origin.js";
import { loadCopies } from "../../pass/pass.js";
import { readSpecs } from "../../spec/read-specs.js";
import { fileView } from "../file-view.js";
import type { Upload } from "../page/uploads.js";
import { passOptions, type Listener } from "../run.js";
import type { Token } from "../tokens.js";

export interface Sent extends Upload {
  /** Of its record, by which the caller finds what became of it, even if the load dies. */
  key: string;
  token: Pick<Token, "name" | "entities">;
}

export async function loadSent(home: Home, { token, ...file }: Sent, listener: Listener): Promise<Fault[]> {
  const copy = { ...file, origin: sentOrigin(token.name, file.name), entities: token.entities };
  const specs = readSpecs(home.dir, home.settings);
  const { records, faults } = await loadCopies(home, specs, [copy], passOptions(home, listener));
  for (const record of records) if (record.status === "held") listener.onFile(fileView(home, record));
  return faults;
}
