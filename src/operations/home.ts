// Front ends reach a home through here, and hand it to the other operations.
export { isHome, openHome, type Home } from "../home/home.js";
export { isUnfinished as hasUnfinishedRepair } from "../control/journal.js";
