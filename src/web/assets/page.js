// Every page works without this. It keeps live pages fresh, and adds a few conveniences.
/* global addEventListener, document, DOMParser, getSelection, location */
const main = document.querySelector("main");
const parse = (html) => new DOMParser().parseFromString(html, "text/html");
let shown = main.innerHTML;
let isSubmitted = false;

/** Nothing is swapped under someone who is filling in a form or selecting text. */
function isInUse() {
  const fields = [...main.querySelectorAll("input:not([type=hidden])")];
  const isEdited = fields.some((field) => field === document.activeElement || field.value !== field.defaultValue);
  return isEdited || !getSelection().isCollapsed;
}

/** What pressing it does. The focus follows this and not a place, so that Enter never does something else. */
function purposeOf(control) {
  const fields = [...(control.form?.querySelectorAll("[type=hidden]:not([name=_csrf])") ?? [])];
  const goesTo = control.form?.getAttribute("action") ?? control.getAttribute("href");
  return JSON.stringify([control.tagName, control.textContent, goesTo, fields.map(({ value }) => value)]);
}

function show(page) {
  const fresh = page.querySelector("main");
  const pairs = ["#sections", "#shown"].map((id) => [document.querySelector(id), page.querySelector(id)]);
  const changed = pairs.filter(([old, now]) => old.innerHTML !== now.innerHTML);
  if (fresh.innerHTML !== shown) changed.push([main, fresh]);
  shown = fresh.innerHTML;
  for (const details of fresh.querySelectorAll("details[id]"))
    details.open = document.getElementById(details.id)?.open ?? details.open;
  for (const [old, now] of changed) {
    const focused = old.contains(document.activeElement) && purposeOf(document.activeElement);
    old.replaceChildren(...now.childNodes);
    const controls = focused ? [...old.querySelectorAll("a, button, summary, [tabindex]")] : [];
    controls.find((control) => purposeOf(control) === focused)?.focus({ preventScroll: true });
  }
  main.dataset.live = fresh.dataset.live ?? "";
  document.title = page.title;
}

async function refresh() {
  const response = await fetch(location.href, { signal: AbortSignal.timeout(10_000) });
  const page = parse(await response.text());
  // A form that has been sent keeps its token, by which the gateway knows a second click from a new request.
  if (isSubmitted) return;
  // The session has ended, or the thing shown is gone.
  if (response.redirected || response.status === 404) return location.reload();
  if (!response.ok) throw new Error(response.statusText);
  const isPaused = isInUse();
  document.querySelector("#paused").hidden = !isPaused;
  if (!isPaused) show(page);
}

async function keepFresh() {
  const offline = document.querySelector("#offline");
  while (main.dataset.live) {
    await new Promise((resolve) => setTimeout(resolve, main.dataset.live * 1000));
    if (document.hidden) continue;
    offline.hidden = await refresh().then(
      () => true,
      () => isSubmitted,
    );
  }
}

addEventListener("submit", () => {
  isSubmitted = true;
  document.querySelector("#sent")?.removeAttribute("hidden");
});

// Back may bring a page out of the browser's memory, with buttons that are no longer true.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

for (const all of document.querySelectorAll("[data-ticks-all]")) {
  all.closest("[hidden]").hidden = false;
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
