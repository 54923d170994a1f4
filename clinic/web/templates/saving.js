// Sending a form, and noticing what others have saved.

const LOST_TICKS =
  "Nothing was saved: the rows that you ticked belong to an earlier run. " +
  "Tick them again, or this will cover every row.";
const WATCH_EVERY = 3000; // milliseconds

let receiptTimer;
function announce(text) {
  one("#receipt").textContent = text;
  clearTimeout(receiptTimer);
  receiptTimer = setTimeout(() => (one("#receipt").textContent = ""), 10000);
}

async function save(form) {
  const button = one(".send button", form);
  const refusal = one(".refusal", form);
  if (button.ariaDisabled || form.closest("[aria-busy]")) return;
  const action = form.parentElement.dataset.action;
  const fields = new URLSearchParams(new FormData(form));
  const finding = one("[data-extent]", form) ? openFinding().dataset : {};
  const ticked = ticksOf(finding);
  if (ticked.size) fields.set("ticked", [...ticked].join(" "));

  button.ariaDisabled = "true";
  refusal.hidden = true;
  try {
    if (hasLostTicks(finding)) {
      keepTicks(finding, new Set());
      throw new Error(LOST_TICKS);
    }
    const receipt = await post(form.getAttribute("action"), fields);
    keepTicks(finding, new Set());
    // The server vouches that nobody else has acted on these, unless this was only a comment.
    if (action !== "comment") forgetVersions(form);
    await showSaved(form);
    announce(receipt);
  } catch (error) {
    one("span", refusal).textContent = error.message;
    one("button", refusal).hidden = !/Reload|last run/.test(error.message);
    refusal.hidden = false;
    refusal.scrollIntoView({ block: "nearest" });
  }
  button.ariaDisabled = null;
}

function forgetVersions(form) {
  const own = form.closest("[data-version]");
  const elements = own ? [own] : all("[data-version]", form.closest("article") ?? form);
  for (const element of elements) {
    versions.delete(element.dataset.of);
    one(".changed-notice", element).hidden = true;
  }
}

async function showSaved(form) {
  const card = form.closest(".card, .entry:has(h3)");
  const hadFocus = form.contains(document.activeElement);
  dropDraft(form);
  selected.clear();
  setPlace({ selection: null });
  await showKeepingPlace(["status", "list", mainPart()]);
  const isFocusFree = [document.body, ...all("*", form)].includes(document.activeElement);
  if (!hadFocus || !isFocusFree) return;
  if (card?.isConnected) one("summary, h3", card).focus({ preventScroll: true });
  else focusMain();
}

// Notices what others decide, a new run and changed files. What is being read is left as it is.
let lastLookFailed = false;
async function watch() {
  const started = performance.now();
  try {
    if (!document.hidden) await lookForChanges();
    if (lastLookFailed) tell("#trouble", "");
    lastLookFailed = false;
  } catch (error) {
    tell("#trouble", error.message);
    lastLookFailed = true;
  }
  setTimeout(watch, Math.max(WATCH_EVERY, 10 * (performance.now() - started)));
}

async function lookForChanges() {
  const known = one("#status").dataset.case;
  const [part, latest] = [mainPart(), requests.get(mainPart())];
  const [fresh] = await fetchParts([part], { unless: known });
  if (!fresh || requests.get(part) !== latest || one(`#${part}`).ariaBusy) return;
  const versionsIn = (element) =>
    all("[data-version]", element).map(({ dataset }) => dataset.of + dataset.version).sort().join();
  const runOf = (element) => one("[name=run]", element)?.value;
  const shown = one(`#${part}`);
  const isSame = versionsIn(fresh) === versionsIn(shown) && runOf(fresh) === runOf(shown);
  one("#stale").hidden = isSame;
  await showKeepingPlace(["status", "list"]);
}
