// The formats whose records are lines of text.
import type { RecordFormat } from "../record-format.js";
import { createBatcher } from "./batcher.js";
import { createFixedBatcher, isFixedWidth } from "./fixed-width.js";
import { openTextReader } from "./reader.js";

export const delimited: RecordFormat = {
  fits: () => true,
  isRendered: false,
  open: (content, request) => openTextReader(content, request, createBatcher),
};

export const fixedWidth: RecordFormat = {
  fits: (_, spec) => isFixedWidth(spec),
  isRendered: false,
  open: (content, request) =>
    openTextReader(content, request, (options) =>
      // The entity's own export is delimited.
      options.layout.fixedWidth ? createFixedBatcher(options, request.extract.manifest.date) : createBatcher(options),
    ),
};

/** A workbook's content is its sheet as delimited text. */
export const workbook: RecordFormat = {
  fits: (content) => content.workbook,
  isRendered: true,
  open: async (content, request) => ({
    ...(await delimited.open(content, request)),
    endsInLineBreak: () => null,
    endsInOpenValue: () => false,
  }),
  glance: async (_, { extract, limits }) => (await import("../workbook/glance.js")).glanceAtWorkbook(extract, limits),
};
