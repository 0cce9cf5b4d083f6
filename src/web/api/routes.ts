// The API. It has tokens in place of sessions, and answers in JSON. schema/openapi.json describes it.
import type { ErrorRequestHandler, Express } from "express";
import description from "../../../schema/openapi.json" with { type: "json" };
import { feedsFor } from "../../operations/api/feeds.js";
import { fileFor } from "../../operations/api/files.js";
import { privateOnly } from "../guards.js";
import { found, idOf, Refused, type Page } from "../page.js";
import { failureOf } from "../render.js";
import { tokenOf } from "./bearer.js";
import { putFile } from "./put-file.js";

export function addApiRoutes(app: Express, page: Page): void {
  const { serving, reader } = page;
  app.use("/api", privateOnly);

  app.get("/api/openapi.json", (_request, response) => void response.json(description));

  app.put("/api/files/*name", putFile(page));

  app.get("/api/files/:id", (request, response) => {
    const token = tokenOf(page, request);
    response.json(found(fileFor({ ...serving.current(), token }, idOf(request)), "file"));
  });

  app.get("/api/feeds", async (request, response) => {
    const token = tokenOf(page, request);
    response.json(feedsFor(await reader.current(), token));
  });

  app.use("/api", (request) => {
    tokenOf(page, request);
    throw new Refused(404, "The API has PUT /api/files/NAME, GET /api/files/ID and GET /api/feeds.");
  });
  app.use("/api", answerError(page));
}

function answerError(page: Page): ErrorRequestHandler {
  return (error, request, response, next) => {
    if (response.headersSent) return next(error);
    const { status, message } = failureOf(page, error, request, response);
    if (status === 401) response.set("WWW-Authenticate", "Bearer");
    response.status(status).json({ error: message });
  };
}
