import type { Express } from "express";
import { attentionOf } from "../../operations/page/attention.js";
import { feedDetail, keyNames } from "../../operations/page/feed-detail.js";
import { DECIDED, searchFiles, WAITING } from "../../operations/page/file-rows.js";
import { gridOf } from "../../operations/page/grid.js";
import { standingOf } from "../../operations/page/standing.js";
import { adminOnly } from "../guards.js";
import { dateOf, found, textOf, type Page } from "../page.js";

const MOST_VERSIONS = 200;

export function addFeedRoutes(app: Express, { serving, reader, tasks }: Page): void {
  app.get("/", async ({ viewer, query }, response) => {
    const target = await reader.target();
    const feeds = standingOf(viewer, target);
    response.render("overview", {
      feeds,
      attention: attentionOf(viewer, serving, target, feeds),
      grid: gridOf(viewer, feeds, dateOf(query.to)),
      loading: [...serving.progress.values()],
      tasks: viewer.seesValues ? tasks.running() : [],
    });
  });

  app.get("/feeds/:feed", async ({ viewer, params }, response) => {
    const name = params.feed.toUpperCase();
    const feeds = standingOf(viewer, await reader.target()).filter(
      ({ feed, entity }) => name === feed || name === entity,
    );
    found(feeds[0], "feed");
    response.render("feed", {
      name,
      feeds,
      ...feedDetail(viewer, feeds),
      grid: gridOf(viewer, feeds),
      waiting: searchFiles(viewer, { statuses: WAITING, feed: name, count: 10 }),
      loads: searchFiles(viewer, { statuses: DECIDED, feed: name, count: 10 }),
    });
  });

  app.get("/history", adminOnly, async ({ viewer, query }, response) => {
    const [feed, key] = [textOf(query.feed), textOf(query.key)];
    const entities = [...viewer.specs.entities.keys()]
      .sort()
      .map((entity) => ({ entity, key: keyNames(viewer, entity) }));
    const answer = feed && key ? await reader.history(feed, [key]) : null;
    response.render("history", {
      feed,
      key,
      faults: answer?.faults ?? [],
      count: answer?.events.length,
      entities: entities.filter(({ key }) => key.length > 0),
      events: answer?.events.slice(-MOST_VERSIONS).reverse(),
    });
  });
}
