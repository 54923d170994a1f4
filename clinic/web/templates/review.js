// The review page. The server renders its parts; this asks for them and shows them.

const TYPING_PAUSE = 60; // milliseconds
const NO_SERVER =
  "The review server does not answer. Start `clinic review` again and open its new address.";
const ROW_FIELDS = ["rows", "sort", "page"];

// Where the reader is. It is kept in the address, so that Back and a reload return to it.
let place = new URLSearchParams(location.hash.slice(1));
const selected = new Set(); // ids of findings
const versions = new Map(); // how each finding or decision stood when it was last shown
const opened = new Set(); // the marks of the findings that were opened in this tab
const requests = new Map(); // by part, the latest request for it
let wantsWholeRows = false;

const filter = one("#filter");
const view = () => place.get("view") ?? "findings";
const mainPart = () => (view() === "findings" ? "detail" : view());
const openFinding = () => one("#detail > [data-finding]");
const tickedCells = () => ticksOf(openFinding()?.dataset ?? {});

function setPlace(changes, isNewStep = false) {
  for (const [name, value] of Object.entries(changes)) {
    if (value) place.set(name, value);
    else place.delete(name);
  }
  history[isNewStep ? "pushState" : "replaceState"](null, "", `#${place}`);
}

// Talking to the server

async function post(address, body) {
  let reply;
  try {
    reply = await fetch(address, { method: "POST", body });
  } catch {
    throw new Error(NO_SERVER);
  }
  const text = await reply.text();
  if (!reply.ok) throw new Error(text);
  return text;
}

async function fetchParts(parts, more = {}) {
  const fields = new URLSearchParams({ ...Object.fromEntries(place), by: person.value, ...more });
  for (const part of parts) fields.append("part", part);
  if (place.has("selection")) for (const id of selected) fields.append("selected", id);
  const holder = document.createElement("template");
  holder.innerHTML = await post(`/parts${location.search}`, fields);
  return [...holder.content.children];
}

// Shows the parts as they are now. An answer that a later request has overtaken is dropped.
async function show(parts, more = {}) {
  const request = {};
  for (const part of parts) requests.set(part, request);
  if (parts.includes("detail")) for (const part of ["rows", "evidence"]) requests.delete(part);
  try {
    const elements = await fetchParts(parts, more);
    for (const fresh of elements) if (requests.get(fresh.dataset.part) === request) put(fresh);
    tell("#trouble", "");
  } catch (error) {
    tell("#trouble", error.message);
  }
  decorate();
}

// The open finding keeps its row in the list, even if the filter would now drop it.
function showKeepingPlace(parts) {
  const row = one("#worklist [aria-current]")?.parentElement;
  return show(parts, { keep: row?.dataset.finding ?? "" });
}

function put(fresh) {
  const shown = document.getElementById(fresh.id);
  const { part } = fresh.dataset;
  if (!shown) return;
  if (part === "evidence") {
    shown.classList.remove("loading");
    return shown.replaceChildren(...fresh.childNodes);
  }
  patch(shown, fresh);
  if (part === mainPart()) one("#stale").hidden = true;
  if (part === "detail") afterDetail();
  noteChanges(shown);
}

function afterDetail() {
  const finding = openFinding();
  if (!finding) return;
  // The finding that the page starts with is not yet one that the person has chosen to read.
  if (!place.has("finding")) place.set("finding", finding.dataset.finding);
  else if (!opened.has(finding.dataset.mark)) markSeen([finding.dataset.mark]);
  showEvidence();
}

function noteChanges(part) {
  for (const element of all("[data-version]", part)) {
    const { of, version } = element.dataset;
    const notice = one(".changed-notice", element);
    if (notice && versions.has(of) && versions.get(of) !== version) notice.hidden = false;
    versions.set(of, version);
  }
}

async function markSeen(marks) {
  const fields = new URLSearchParams({ by: person.value });
  for (const mark of marks) {
    opened.add(mark);
    fields.append("mark", mark);
  }
  // Someone who may only read the case can still use the page.
  await post(`/seen${location.search}`, fields).catch(() => {});
  if (one("#worklist [aria-current] :is(.new, .changed)")) showKeepingPlace(["list"]);
}

function afterPause(job) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(job, TYPING_PAUSE);
  };
}

// Rows are asked for by the run that is shown, since a tick is a position in that run's cells.
const ofOpenFinding = () => {
  const { run, finding } = openFinding().dataset;
  return { run, finding };
};
const showRows = () => show(["rows"], ofOpenFinding()).then(showEvidence);
const showRowsSoon = afterPause(() => openFinding() && showRows());
const showListSoon = afterPause(() => show(["list"]).then(dropUnlisted));
const showSelectionSoon = afterPause(() => show(["detail"]));

// The datasets can take a while to read, so ticks that come meanwhile share the next request.
let latestEvidence = Promise.resolve();
function showEvidence() {
  const section = one("[data-part=evidence]");
  const ticked = [...tickedCells()].join(" ");
  const request = {};
  requests.set("evidence", request);
  if (!one("[data-do=whole-rows]") || !(ticked || wantsWholeRows)) {
    section?.replaceChildren();
    section?.classList.remove("loading");
    return latestEvidence;
  }
  section.classList.add("loading");
  const fields = { ...ofOpenFinding(), ticked };
  latestEvidence = latestEvidence.then(() => {
    if (requests.get("evidence") === request) return show(["evidence"], fields);
  });
  return latestEvidence;
}

// What only the browser knows is laid over what the server rendered.

function tell(selector, text) {
  one(selector).textContent = text;
  one(selector).hidden = !text;
}

function decorate() {
  for (const element of all(".view")) element.hidden = element.id !== view();
  for (const tab of all("nav [data-view]")) {
    tab.ariaCurrent = tab.dataset.view === view() ? "page" : null;
  }
  for (const radio of all("[name=show]")) radio.checked = radio.value === (place.get("show") ?? "");
  const isOneOpen = !place.has("selection") && !place.has("subject");
  for (const row of all("#worklist > li")) {
    const { finding } = row.dataset;
    one("a", row).ariaCurrent = isOneOpen && finding === place.get("finding") ? "true" : null;
    one("input", row).checked = selected.has(finding);
  }
  tell("#selection", selected.size ? `${selected.size} selected` : "");
  one("#select-all").checked &&= selected.size > 0;
  restoreDrafts();
  decorateTicks();
}

function decorateTicks() {
  const ticked = tickedCells();
  const count = `${ticked.size.toLocaleString("en")} ticked ${ticked.size === 1 ? "row" : "rows"}`;
  const boxes = all("[data-cell]");
  for (const box of boxes) box.checked = ticked.has(box.dataset.cell);
  if (one("#ticks")) {
    one("#ticks").hidden = !ticked.size;
    one("#ticks b").textContent = count;
  }
  const pageBox = one("#tick-page");
  if (pageBox) pageBox.checked = boxes.length > 0 && boxes.every((box) => box.checked);
  for (const extent of all("[data-extent]")) {
    const rows = ticked.size ? `the ${count}` : extent.dataset.extent;
    const hasCondition = extent.closest("form").elements.where?.value.trim();
    const withCondition = `the ${ticked.size ? count : "rows"} that meet the condition`;
    extent.textContent = hasCondition ? withCondition : rows;
  }
}

// Moving about

async function go(target) {
  const isFinding = target.has("finding") || target.has("subject") || target.has("selection");
  const changes = { view: target.get("view") };
  if (isFinding) {
    for (const name of ["finding", "subject", "selection", ...ROW_FIELDS]) {
      changes[name] = target.get(name);
    }
    wantsWholeRows = false;
  }
  setPlace(changes, true);
  await showPlace();
}

// Until the new part has come, the old one cannot be used.
async function showPlace(others = []) {
  one(`#${mainPart()}`).ariaBusy = "true";
  decorate();
  await show([...others, mainPart()]);
  const rowSearch = one("#row-search");
  if (rowSearch) rowSearch.value = place.get("rows") ?? "";
}

function focusMain() {
  one(`#${mainPart()} h2`)?.focus({ preventScroll: view() === "findings" });
}

function showFilter() {
  for (const field of all("[name]", filter)) field.value = place.get(field.name) ?? "";
}

function changeSelection(ids, isSelected) {
  for (const id of ids) selected[isSelected ? "add" : "delete"](id);
  setPlace({ selection: selected.size ? "yes" : null });
  one("#detail").ariaBusy = "true";
  decorate();
  showSelectionSoon();
}

// Nothing stays selected that another filter has taken out of the list.
function dropUnlisted() {
  const listed = new Set(all("#worklist > li").map((row) => row.dataset.finding));
  const unlisted = [...selected].filter((id) => !listed.has(id));
  if (!unlisted.length) return;
  if (place.has("selection")) return changeSelection(unlisted, false);
  for (const id of unlisted) selected.delete(id);
  decorate();
}

function selectAll(isSelected) {
  if (!isSelected) return changeSelection([...selected], false);
  const rows = all("#worklist > li");
  const taken = rows.filter((row) => !one("[data-by-name]", row));
  changeSelection(taken.map((row) => row.dataset.finding), true);
  const left = rows.filter((row) => !selected.has(row.dataset.finding)).length;
  if (left) {
    const kinds = "such as critical and reopened findings, and unproved downstream differences";
    announce(`${left} left out, ${kinds}. Tick those one by one.`);
  }
}

function changeTicks(cells, isTicked) {
  const ticked = tickedCells();
  for (const cell of cells) ticked[isTicked ? "add" : "delete"](cell);
  keepTicks(openFinding().dataset, ticked);
  decorateTicks();
  showEvidence();
}
