export { checkedFigures, verdictOf } from "../audit/checked-figures.js";
