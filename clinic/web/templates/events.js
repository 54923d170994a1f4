// What a click or a typed letter does, and how the page starts.

const COMMANDS = {
  "reload": async () => {
    for (const refusal of all(".refusal")) refusal.hidden = true;
    await showPlace(["status", "list"]);
    focusMain();
  },
  "show-selection": () => go(new URLSearchParams("selection=yes")).then(focusMain),
  "clear-selection": () => changeSelection([...selected], false),
  "clear-ticks": () => changeTicks([...tickedCells()], false),
  "tick-matches": (button) => changeTicks(button.value.split(" "), true),
  "whole-rows": async () => {
    wantsWholeRows = true;
    await showEvidence();
    one(".whole")?.scrollIntoView({ block: "nearest" });
  },
};

function setField(name, value) {
  setPlace({ [name]: value, ...(name === "sort" && { page: null }) });
  if (ROW_FIELDS.includes(name)) showRows();
  else show([name === "listed" ? "list" : name]);
}

addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  const button = event.target.closest("button[data-do], button[data-set]");
  if (link && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    const byKeyboard = event.detail === 0;
    const staysInList = link.closest("#list") && !byKeyboard;
    go(new URLSearchParams(link.hash.slice(1))).then(() => staysInList || focusMain());
  } else if (button?.dataset.do) {
    COMMANDS[button.dataset.do](button);
  } else if (button && button.ariaDisabled !== "true") {
    setField(button.dataset.set, button.value);
  }
});

addEventListener("input", ({ target }) => {
  if (target.name === "by") {
    keepName(target.value);
    showForPersonSoon();
  } else if (target.form === filter) {
    setPlace({ [target.name]: target.value, listed: null });
    if (target.name === "search") showListSoon();
    else show(["list"]).then(dropUnlisted);
  } else if (target.form) {
    keepDraft(target.form, target);
    decorateTicks();
  } else if (target.id === "row-search") {
    setPlace({ rows: target.value, page: null });
    showRowsSoon();
  } else if (target.id === "select-all") {
    selectAll(target.checked);
  } else if (target.id === "tick-page") {
    changeTicks(all("[data-cell]").map((box) => box.dataset.cell), target.checked);
  } else if (target.dataset.cell) {
    changeTicks([target.dataset.cell], target.checked);
  } else if (target.closest("#worklist")) {
    changeSelection([target.closest("li").dataset.finding], target.checked);
  }
});

// What was opened before a name was given is that person's. Another name starts afresh.
const showForPersonSoon = afterPause(() => showKeepingPlace(["list"]));
let hadName = Boolean(person.value);
addEventListener("change", async ({ target }) => {
  if (target.name !== "by") return;
  if (hadName) opened.clear();
  else await markSeen([...opened]);
  hadName = true;
  showForPersonSoon();
});

addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target !== filter) save(event.target);
});

// One form of a group is open at a time. The others keep their text.
addEventListener("toggle", ({ target }) => {
  if (!target.matches(".action")) return;
  const form = one("form", target);
  if (drafts[form.dataset.draft]) keepDraft(form);
  if (!target.open) return;
  for (const other of all(".action[open]", target.parentElement)) other.open = other === target;
}, true);

addEventListener("popstate", () => {
  place = new URLSearchParams(location.hash.slice(1));
  showFilter();
  showPlace(["list"]);
});

showFilter();
if (place.size) {
  place.delete("selection");
  showPlace(["list"]);
} else {
  afterDetail();
  noteChanges(one("#detail"));
  decorate();
  if (person.value) show(["list"]);
}
setTimeout(watch, WATCH_EVERY);
