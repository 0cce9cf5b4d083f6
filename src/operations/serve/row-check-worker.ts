// The child process of `serve` that holds current rows to their digests.
import { checkDigests } from "../../audit/check-digests.js";
import { endCauses, raiseAlerts } from "../../control/alerts.js";
import type { Home } from "../../home/home.js";
import { faultOf, type Fault } from "../../intake/fault.js";
import { answerParent } from "./child-process.js";

async function check(home: Home, entity: string): Promise<Fault[]> {
  try {
    const findings = await checkDigests(home, entity);
    raiseAlerts(
      home,
      findings.map(({ feed, text }) => ({ kind: "changed-by-hand", subject: entity, cause: feed, text })),
    );
    endCauses(
      home,
      "changed-by-hand",
      entity,
      findings.map(({ feed }) => feed),
    );
    return [];
  } catch (error) {
    return [faultOf(error, `The rows of ${entity} could not be checked`)];
  }
}

const calls = { check };
export type RowCheckWorker = typeof calls;

answerParent(calls);
