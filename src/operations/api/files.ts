// The files that a token may see, and how much of each.
import { sharesOf, type FileRecord } from "../../control/files.js";
import { causesOf } from "../../control/findings.js";
import { deliveryById, deliveryByKey } from "../../control/joined-files.js";
import { DECRYPTED } from "../../format/opening/folders.js";
import { waitsForRest } from "../../intake/sent/hold.js";
import { senderOf } from "../../intake/sent/origin.js";
import type { EntitySpec } from "../../spec/entity-spec.js";
import type { ProblemCode } from "../../values/problem.js";
import { fileView, type FileView } from "../file-view.js";
import { knownFeed } from "../page/viewer.js";
import type { Configuration } from "../serve/service.js";
import { covers, type Token } from "../tokens.js";
import { waitingSets, withItsSet } from "../waiting-sets.js";
import { specsFor } from "./names.js";
import { problemForSender, problemWithoutValues } from "./problems.js";

export interface Caller extends Configuration {
  token: Token;
}

export interface ApiFile extends FileView {
  /** For a file that several entities share: what it came to for each of them. */
  shares?: FileView[];
}

/** In place of a fault's own words, which may quote a value, a path or another entity's spec. */
const WAITS = "It waits for something at the gateway's end, and need not be sent again.";

/** Null for a file that the token may not see, just as for one that does not exist. */
export function fileFor(caller: Caller, id: number): ApiFile | null {
  const record = deliveryById(caller.home, id);
  return record ? withShares(caller, record) : null;
}

/** What became of an upload. Of a file that several entities share, the share that is at fault stands first. */
export function sentFile(caller: Caller, key: string): ApiFile | "not taken" | "not allowed" {
  const { home, token } = caller;
  const record = deliveryByKey(home, key);
  if (!record) return "not taken";
  const has = (share: FileRecord, wanted: ProblemCode) => causesOf(home, share.id).some(({ code }) => code === wanted);
  const shares = sharesOf(home, record);
  if (token.entities !== null && shares.some((share) => has(share, "unknown-entity"))) return "not allowed";
  const atFault = shares.find((share) => share.status === "quarantined" && !has(share, "other-share"));
  return withShares(caller, atFault ?? record) ?? "not allowed";
}

function withShares(caller: Caller, asked: FileRecord): ApiFile | null {
  const { home, specs, token } = caller;
  const isWaiting = asked.status === "arriving" || asked.status === "held";
  const record = isWaiting ? withItsSet(waitingSets(home, specs), asked) : asked;
  if (!maySee(token, record)) return null;
  const shares = sharesOf(home, record).filter((share) => maySee(token, share));
  return {
    ...viewOf(caller, record, waitsForRest(asked) ? asked.reason : null),
    ...(shares.length > 1 && { shares: shares.map((share) => viewOf(caller, share, null)) }),
  };
}

/** An earlier token of the same name may have been somebody else's. */
const isSentBy = ({ name, addedAt }: Token, record: FileRecord) =>
  senderOf(record) === name && record.arrivedAt >= addedAt;

function maySee(token: Token, record: FileRecord): boolean {
  if (token.entities === null) return true;
  if (record.entity === null) return isSentBy(token, record);
  // A file that names an entity which its inbox may not send is no part of that feed, and is somebody else's.
  return covers(token, record.entity) && covers(record, record.entity);
}

/** Anybody can send on a file that another has encrypted for the gateway. Only a signature shows whose content it is. */
const mayBeAnothers = ({ contents, sound }: FileRecord, spec: EntitySpec | undefined) =>
  contents?.some((name) => name.startsWith(DECRYPTED)) && !(spec?.signedBy !== undefined && sound !== null);

/** Record values are only for the token that sent them. `lack` says which other files it waits for. */
function viewOf({ home, specs, token }: Caller, record: FileRecord, lack: string | null): FileView {
  const view = fileView(home, record);
  const spec = specs.entities.get(record.entity ?? "");
  const reason = view.reason && (lack ?? WAITS);
  if (isSentBy(token, record) && !mayBeAnothers(record, spec)) {
    const own = specsFor(token, specs);
    return { ...view, reason, problems: view.problems.map((problem) => problemForSender(problem, spec, own)) };
  }
  // What was read as the manifest of an unknown feed may be somebody's data.
  const place = knownFeed(specs, record) === null && { entity: null, source: null, date: null, sequence: undefined };
  return { ...view, ...place, reason, problems: view.problems.map((problem) => problemWithoutValues(problem, spec)) };
}
