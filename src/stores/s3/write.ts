// Makes an object, from a local file or from another object. Nobody sees it until its last request has succeeded.
import { open } from "node:fs/promises";
import { encodedKey, type Bucket, type Request } from "./requests.js";
import { textOf } from "./xml.js";

/** A part is held in memory, so that it can be signed and sent again. */
const PART_BYTES = 8 * 2 ** 20;
const MOST_PARTS = 10_000;
/** S3 copies up to 5 GiB in one request, and smaller ones are less often cut. */
const COPIED_PART_BYTES = 2 ** 28;

/** Sends the bytes from `start` up to `end` in this request, and returns their ETag. */
type SendPart = (request: Request, start: number, end: number) => Promise<string>;

async function inParts(bucket: Bucket, key: string, size: number, leastBytes: number, sendPart: SendPart) {
  if (size <= leastBytes) return void (await sendPart({ method: "PUT", key }, 0, size));
  const started = await bucket.ask({ method: "POST", key, query: { uploads: "" } }, "InitiateMultipartUploadResult");
  const query = { uploadId: textOf(started, "UploadId") };
  const partBytes = Math.max(leastBytes, Math.ceil(size / MOST_PARTS));
  try {
    const parts: string[] = [];
    for (let start = 0; start < size; start += partBytes) {
      const partNumber = String(parts.length + 1);
      const request = { method: "PUT", key, query: { partNumber, ...query } } as const;
      const etag = await sendPart(request, start, Math.min(start + partBytes, size));
      parts.push(`<Part><PartNumber>${partNumber}</PartNumber><ETag>${etag}</ETag></Part>`);
    }
    const body = Buffer.from(`<CompleteMultipartUpload>${parts.join("")}</CompleteMultipartUpload>`);
    const headers = { "content-type": "application/xml" };
    await bucket.ask({ method: "POST", key, query, headers, body, work: partBytes }, "CompleteMultipartUploadResult");
  } catch (error) {
    // The parts of an unfinished upload are unseen, but they are charged for.
    await bucket.send({ method: "DELETE", key, query }, async () => {}).catch(() => {});
    throw error;
  }
}

export async function uploadObject(bucket: Bucket, from: string, key: string): Promise<void> {
  const file = await open(from);
  try {
    await inParts(bucket, key, (await file.stat()).size, PART_BYTES, async (request, start, end) => {
      const { buffer: body, bytesRead } = await file.read(Buffer.allocUnsafe(end - start), 0, end - start, start);
      if (bytesRead < body.length) throw new Error(`${from} changed while it was being sent.`);
      return bucket.send({ ...request, body }, async ({ headers }) => String(headers.etag));
    });
  } finally {
    await file.close();
  }
}

/** It is declined with 412 if the original no longer has this ETag. */
export function copyObject(bucket: Bucket, from: { key: string; etag: string; size: number }, key: string) {
  return inParts(bucket, key, from.size, COPIED_PART_BYTES, async (request, start, end) => {
    const isPart = request.query !== undefined;
    const headers = {
      "x-amz-copy-source": `/${bucket.name}/${encodedKey(from.key)}`,
      "x-amz-copy-source-if-match": from.etag,
      ...(isPart && { "x-amz-copy-source-range": `bytes=${start}-${end - 1}` }),
    };
    const root = isPart ? "CopyPartResult" : "CopyObjectResult";
    // A copy within the service is far quicker than an upload.
    return textOf(await bucket.ask({ ...request, headers, work: (end - start) / 100 }, root), "ETag");
  });
}
