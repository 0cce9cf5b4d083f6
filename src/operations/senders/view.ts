// What a sender is told of a file, by the API or in a receipt.
import type { FileRecord } from "../../control/files.js";
import { causesOf } from "../../control/findings.js";
import { DECRYPTED, ERASED } from "../../format/opening/folders.js";
import type { Home } from "../../home/home.js";
import type { Specs } from "../../spec/entity-spec.js";
import type { ProblemCode } from "../../values/problem.js";
import { fileView, type FileView } from "../file-view.js";
import { knownFeed } from "../page/viewer.js";
import { covers } from "../tokens.js";
import { problemForSender, problemWithoutValues } from "./problems.js";

/** Whoever holds a token, or reads an inbox's receipts. */
export interface Sender {
  /** Null for every entity. */
  entities: string[] | null;
  /** Whether it may see what this file holds. */
  seesValues: boolean;
  /** What to do about a file that no spec takes. */
  advice: string;
}

export interface SentFile extends FileView {
  /** For a file that several entities share: what it came to for each of them. */
  shares?: FileView[];
}

/** In place of a fault's own words, which may quote a value, a path or another entity's spec. */
const WAITS = "It waits for something at the gateway's end, and need not be sent again.";

/** The specs of a sender's entities. */
export function specsFor(sender: Pick<Sender, "entities">, { entities }: Specs): Specs {
  return { entities: new Map([...entities].filter(([entity]) => covers(sender, entity))), broken: [] };
}

/** Once `erase` has rewritten a file, nothing shows how it came. */
export const mayHaveComeEncrypted = ({ contents }: FileRecord): boolean =>
  contents?.some((name) => name.startsWith(DECRYPTED) || name.startsWith(ERASED)) ?? false;

export const hasProblem = (home: Home, { id }: FileRecord, wanted: ProblemCode): boolean =>
  causesOf(home, id).some(({ code }) => code === wanted);

export const faultyShareAmong = (home: Home, shares: FileRecord[]): FileRecord | undefined =>
  shares.find((share) => share.status === "quarantined" && !hasProblem(home, share, "other-share"));

/** `lack` says which other files it waits for. */
export function viewForSender(home: Home, specs: Specs, sender: Sender, record: FileRecord, lack?: string | null) {
  const view = fileView(home, record);
  const own = specsFor(sender, specs);
  const spec = own.entities.get(record.entity ?? "");
  // What was read as the manifest of an unknown feed may be somebody's data.
  const isPlaceShown = sender.seesValues ? covers(sender, record.entity) : knownFeed(own, record) !== null;
  return {
    ...view,
    ...(!isPlaceShown && { entity: null, source: null, date: null, sequence: undefined }),
    reason: view.reason && (lack ?? WAITS),
    problems: view.problems.map((problem) =>
      sender.seesValues ? problemForSender(problem, spec, sender.advice) : problemWithoutValues(problem, spec),
    ),
  } satisfies FileView;
}
