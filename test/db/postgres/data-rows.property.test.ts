import { PassThrough } from "node:stream";
import fc from "fast-check";
import { expect, test } from "vitest";
import { interceptRows } from "../../../src/db/postgres/data-rows.js";
import { propertyRuns } from "../../support/property.js";

const int = (value: number, size: number) => {
  const bytes = Buffer.alloc(size);
  bytes.writeIntBE(value, 0, size);
  return bytes;
};
const message = (kind: string, body: Buffer) => Buffer.concat([Buffer.from(kind), int(body.length + 4, 4), body]);
const cellOf = (cell: string | null) =>
  cell === null ? [int(-1, 4)] : [int(Buffer.byteLength(cell), 4), Buffer.from(cell)];
const rowOf = (cells: (string | null)[]) =>
  message("D", Buffer.concat([int(cells.length, 2), ...cells.flatMap(cellOf)]));

const row = fc.array(fc.option(fc.oneof(fc.string({ size: "medium" }), fc.string({ unit: "grapheme" }))));
/** Its body may look like a row. */
const other = fc
  .tuple(fc.constantFrom(..."TCZNd"), fc.option(row))
  .map(([kind, cells]) => message(kind, cells ? rowOf(cells) : Buffer.alloc(0)));
const answer = fc.record({ isTaken: fc.boolean(), messages: fc.array(fc.oneof(row, other)) });

test("wherever the socket cuts the answers, rows are taken only while asked for, and all else reaches the driver", () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(answer),
      fc.infiniteStream(fc.oneof(fc.integer({ min: 1, max: 7 }), fc.integer({ min: 1, max: 900 }))),
      async (answers, sizes) => {
        const heard: Buffer[] = [];
        const socket = new PassThrough().on("data", (bytes) => heard.push(bytes));
        const takeRows = interceptRows(socket);
        for (const { isTaken, messages } of answers) {
          const all = Buffer.concat(messages.map((each) => (Array.isArray(each) ? rowOf(each) : each)));
          const send = async () => {
            for (let at = 0; at < all.length;) socket.emit("data", all.subarray(at, (at += sizes.next().value)));
          };
          if (isTaken) expect((await takeRows(send)).rows).toEqual(messages.filter(Array.isArray));
          else await send();
          const others = isTaken ? Buffer.concat(messages.filter(Buffer.isBuffer)) : all;
          expect(Buffer.concat(heard.splice(0)).toString("hex")).toBe(others.toString("hex"));
        }
      },
    ),
    propertyRuns(150),
  ));
