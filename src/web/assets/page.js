// Every page works without this. It keeps live pages fresh, and adds a few conveniences.
/* global document, DOMParser, getSelection, location */
const main = document.querySelector("main");
const parse = (html) => new DOMParser().parseFromString(html, "text/html");
let shown = main.innerHTML;

/** Nothing is swapped under someone who is filling in a form or selecting text. */
function isInUse() {
  const fields = [...main.querySelectorAll("input:not([type=hidden])")];
  const isEdited = fields.some((field) => field === document.activeElement || field.value !== field.defaultValue);
  return isEdited || !getSelection().isCollapsed;
}

function show(page) {
  const stops = (within) => [...within.querySelectorAll("a, button, summary, [tabindex]")];
  const fresh = page.querySelector("main");
  const pairs = ["#sections", "#shown"].map((id) => [document.querySelector(id), page.querySelector(id)]);
  const changed = pairs.filter(([old, now]) => old.innerHTML !== now.innerHTML);
  if (fresh.innerHTML !== shown) changed.push([main, fresh]);
  shown = fresh.innerHTML;
  for (const details of fresh.querySelectorAll("details[id]"))
    details.open = document.getElementById(details.id)?.open ?? details.open;
  for (const [old, now] of changed) {
    const focused = stops(old).indexOf(document.activeElement);
    old.replaceChildren(...now.childNodes);
    stops(old)[focused]?.focus({ preventScroll: true });
  }
  main.dataset.live = fresh.dataset.live ?? "";
  document.title = page.title;
}

async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(10_000) });
  // The session has ended, or the thing shown is gone.
  if (response.redirected || response.status === 404) return location.reload();
  if (!response.ok) throw new Error(response.statusText);
  const page = parse(await response.text());
  if (!isInUse()) show(page);
}

async function keepFresh() {
  const offline = document.querySelector("#offline");
  while (main.dataset.live) {
    await new Promise((resolve) => setTimeout(resolve, main.dataset.live * 1000));
    if (document.hidden) continue;
    offline.hidden = await refresh().then(
      () => true,
      () => false,
    );
  }
}

for (const all of document.querySelectorAll("[data-ticks-all]")) {
  all.hidden = false;
  all.addEventListener("change", () =>
    all.form.querySelectorAll("[name=id]").forEach((tick) => (tick.checked = all.checked)),
  );
}

document.addEventListener("keydown", (event) => {
  const search = document.querySelector("[type=search]");
  if (event.key !== "/" || !search || event.target.matches("input, select")) return;
  event.preventDefault();
  search.focus();
});

// In a record that is wider than the screen, the bad cell starts in view.
for (const box of document.querySelectorAll(".scrolls:has(mark)")) {
  box.scrollLeft = box.querySelector("mark").getBoundingClientRect().right - box.getBoundingClientRect().right + 40;
}

keepFresh();
