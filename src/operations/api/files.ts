// The files that a token may see, and how much of each.
import { isPending, sharesOf, type FileRecord } from "../../control/files.js";
import { deliveryById, deliveryByKey } from "../../control/joined-files.js";
import { waitsForRest } from "../../intake/sent/hold.js";
import { senderOf } from "../../intake/sent/origin.js";
import type { Specs } from "../../spec/entity-spec.js";
import type { FileView } from "../file-view.js";
import { howToSend } from "../senders/problems.js";
import { hasProblem, mayHaveComeEncrypted, faultyShareAmong, specsFor, viewForSender } from "../senders/view.js";
import type { SentFile } from "../senders/view.js";
import type { Configuration } from "../serve/service.js";
import { covers, type Token } from "../tokens.js";
import { waitingSets, withItsSet } from "../waiting-sets.js";

export interface Caller extends Configuration {
  token: Token;
}

/** Null for a file that the token may not see, just as for one that does not exist. */
export function fileFor(caller: Caller, id: number): SentFile | null {
  const record = deliveryById(caller.home, id);
  return record ? withShares(caller, record) : null;
}

/** What became of an upload. Of a file that several entities share, the share that is at fault stands first. */
export function sentFile(caller: Caller, key: string): SentFile | "not taken" | "not allowed" {
  const { home, token } = caller;
  const record = deliveryByKey(home, key);
  if (!record) return "not taken";
  const shares = sharesOf(home, record);
  if (token.entities !== null && shares.some((share) => hasProblem(home, share, "unknown-entity")))
    return "not allowed";
  return withShares(caller, faultyShareAmong(home, shares) ?? record) ?? "not allowed";
}

function withShares(caller: Caller, asked: FileRecord): SentFile | null {
  const { home, specs, token } = caller;
  const isWaiting = isPending(asked.status);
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
const mayBeAnothers = (specs: Specs, record: FileRecord) =>
  mayHaveComeEncrypted(record) &&
  (specs.entities.get(record.entity ?? "")?.signedBy === undefined || record.sound === null);

/** Record values are only for the token that sent them. */
function viewOf({ home, specs, token }: Caller, record: FileRecord, lack: string | null): FileView {
  const seesValues = isSentBy(token, record) && !mayBeAnothers(specs, record);
  const sender = { entities: token.entities, seesValues, advice: howToSend(specsFor(token, specs)) };
  return viewForSender(home, specs, sender, record, lack);
}
