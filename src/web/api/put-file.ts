// An upload through the API: checked by its name, streamed to disk, and loaded as one through the page is.
import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import type { Request, RequestHandler, Response } from "express";
import pLimit from "p-limit";
import { sentFile } from "../../operations/api/files.js";
import { checkName, isNameOfOthers } from "../../operations/api/names.js";
import { scratchPath } from "../../operations/page/uploads.js";
import { howToSend } from "../../operations/senders/problems.js";
import { specsFor } from "../../operations/senders/view.js";
import type { Token } from "../../operations/tokens.js";
import { number } from "../../values/words.js";
import { Refused, type Page } from "../page.js";
import { MOST_FILES } from "../upload.js";
import { tokenOf } from "./bearer.js";
import { receiveBody } from "./body.js";

export function putFile(page: Page): RequestHandler {
  const { serving, tasks } = page;
  // Loads take turns anyway. This leaves the page's other processes free for admins, however much is sent.
  const oneAtATime = pLimit(1);
  const underWay = new Map<string, number>();
  const count = ({ name }: Token, change: number) => underWay.set(name, (underWay.get(name) ?? 0) + change);

  function notAllowed(token: Token, name: string): Refused {
    const advice = howToSend(specsFor(token, serving.current().specs));
    return new Refused(403, `${name} is not a file that this token may send, so nothing was loaded. ${advice}`);
  }

  function checkSender(request: Request, name: string): Token {
    const token = tokenOf(page, request);
    if (token.role !== "sender") throw new Refused(403, "This is a viewer's token, which cannot send files.");
    const { specs } = serving.current();
    if (isNameOfOthers(token, specs, name)) {
      serving.log.warn({ address: request.ip, file: name }, `The token "${token.name}" may not send such a file`);
      throw notAllowed(token, name);
    }
    checkName(token, specs, name);
    return token;
  }

  async function load(request: Request, name: string, path: string) {
    // The token may have been revoked while its file came, or waited.
    const token = checkSender(request, name);
    const key = randomUUID();
    const by = { who: `the token ${token.name}`, reason: null };
    const task = tasks.start(`Upload ${name}`, { kind: "send", sent: { name, path, key, token } }, by);
    await task.done;
    tasks.forget(task);

    const file = sentFile({ ...serving.current(), token }, key);
    if (file === "not allowed") throw notAllowed(token, name);
    if (file === "not taken") throw new Error(`${name} could not be taken: ${task.outcome?.faults[0]?.message}`);
    return file;
  }

  return async (request: Request, response: Response) => {
    const name = [request.params.name].flat().join("/");
    const token = checkSender(request, name);
    if ((underWay.get(token.name) ?? 0) >= MOST_FILES)
      throw new Refused(429, `Upload at most ${number(MOST_FILES)} files at once. Nothing was loaded.`);
    const { home } = serving.current();
    const path = scratchPath(home);
    count(token, 1);
    try {
      await receiveBody(request, response, name, path, home.settings.limits.fileBytes);
      // It is the gateway that is silent now, for as long as the load takes.
      request.setTimeout(0);
      const file = await oneAtATime(load, request, name, path);
      response.location(`/api/files/${file.id}`).json(file);
    } finally {
      count(token, -1);
      await rm(path, { force: true });
    }
  };
}
