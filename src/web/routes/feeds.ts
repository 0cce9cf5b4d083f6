import type { Express } from "express";
import { inboxViews } from "../../operations/inboxes.js";
import { attentionOf } from "../../operations/page/attention.js";
import { unusualLoads } from "../../operations/page/unusual-loads.js";
import { feedDetail } from "../../operations/page/feed-detail.js";
import { DECIDED, searchFiles, WAITING } from "../../operations/page/file-rows.js";
import { gridOf } from "../../operations/page/grid.js";
import { historyPage, keyNames } from "../../operations/page/key-history.js";
import { filesOfDate } from "../../operations/page/numbered-files.js";
import { fileCounts, standingOf } from "../../operations/page/standing.js";
import { valuesOnly } from "../../operations/page/viewer.js";
import { parseFeed } from "../../values/feed.js";
import { adminOnly } from "../guards.js";
import { dateOf, found, numberOf, textOf, type Page } from "../page.js";

export function addFeedRoutes(app: Express, { serving, reader, tasks }: Page): void {
  app.get("/", ({ viewer, query }, response) => {
    const feeds = standingOf(viewer);
    response.render("overview", {
      feeds,
      counts: fileCounts(viewer, WAITING),
      attention: attentionOf(viewer, serving, feeds),
      unusual: unusualLoads(viewer),
      grid: gridOf(viewer, feeds, dateOf(query.to)),
      inboxes: viewer.seesValues ? inboxViews(viewer.home) : [],
      loading: [...serving.progress.values()],
      tasks: viewer.seesValues ? tasks.running() : [],
    });
  });

  app.get("/feeds/:feed", ({ viewer, params, query }, response) => {
    const name = params.feed.toUpperCase();
    const feeds = standingOf(viewer).filter(({ feed, entity }) => name === feed || name === entity);
    const specError = viewer.specErrors.get(name);
    // Its spec has never been seen sound, so there is nothing else to show.
    if (feeds.length === 0 && specError)
      return response.render("error", {
        title: name,
        message: valuesOnly(viewer, specError) ?? "Its spec cannot be read.",
      });
    found(feeds[0], "feed");
    response.render("feed", {
      name,
      feeds,
      ...feedDetail(viewer, feeds),
      grid: gridOf(viewer, feeds, dateOf(query.to)),
      ofDate: name === feeds[0]!.feed ? filesOfDate(viewer, feeds[0]!, dateOf(query.on), numberOf(query.from)) : null,
      waiting: searchFiles(viewer, { statuses: WAITING, feed: name, count: 10 }),
      loads: searchFiles(viewer, { statuses: DECIDED, feed: name, count: 10 }),
    });
  });

  app.get("/history", adminOnly, async ({ viewer, query }, response) => {
    const entities = [...viewer.specs.entities.keys()].filter((entity) => keyNames(viewer, entity).length > 0).sort();
    const feed = textOf(query.feed)?.toUpperCase() ?? entities[0];
    const key = [query.key].flat().flatMap((part) => textOf(part) ?? []);
    response.render("history", {
      feed,
      key,
      entities,
      keyNames: keyNames(viewer, parseFeed(feed ?? "").entity),
      ...(feed && key.length > 0 && (await historyPage(viewer, reader, feed, key, numberOf(query.before)))),
    });
  });
}
