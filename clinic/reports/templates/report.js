const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// A link to a finding opens it, and whatever it is folded under.
function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  if (!target?.matches("details")) return;
  if (target.closest("[hidden]")) { filter.reset(); applyFilter(); }
  for (let fold = target; fold; fold = fold.parentElement.closest("details")) fold.open = true;
  target.scrollIntoView();
  target.querySelector("summary").focus();
}

// A root stays in view when one of its knock-ons matches.
const filter = document.getElementById("filter");
function applyFilter() {
  const { text, ...wanted } = Object.fromEntries(new FormData(filter));
  const matches = (finding) =>
    finding.querySelector("summary").textContent.toLowerCase().includes(text.trim().toLowerCase()) &&
    Object.entries(wanted).every(([name, value]) => !value || finding.dataset[name] === value);
  const roots = all("#findings > .finding");
  for (const root of roots) root.hidden = ![root, ...all(".finding", root)].some(matches);
  const shown = roots.filter((root) => !root.hidden).length;
  document.getElementById("filtered").textContent =
    shown < roots.length ? `Filtered: showing ${shown} of ${roots.length} root causes.` : "";
}
filter?.addEventListener("input", applyFilter);

// Sent without leaving the page, so that a refusal does not lose what was typed.
async function send(form) {
  const [button, alert] = [form.querySelector("button"), form.querySelector(".alert")];
  button.disabled = true;
  try {
    const reply = await fetch(form.action, { method: "POST", body: new URLSearchParams(new FormData(form)) });
    if (reply.ok) {
      history.replaceState(null, "", "#" + form.closest("[id]").id);
      return location.reload();
    }
    alert.textContent = await reply.text();
  } catch {
    alert.textContent = "The review server does not answer. Start `clinic review` again and open its new address.";
  }
  alert.hidden = button.disabled = false;
}
addEventListener("submit", (event) => {
  event.preventDefault();
  if (event.target !== filter) send(event.target);
});

let folded = [];
addEventListener("beforeprint", () => {
  folded = all("details:not([open], .finding .finding)"); // knock-ons print as the reader left them
  folded.forEach((fold) => (fold.open = true));
});
addEventListener("afterprint", () => folded.forEach((fold) => (fold.open = false)));
addEventListener("hashchange", reveal);
addEventListener("click", (event) => event.target.closest("a")?.hash === location.hash && reveal());
reveal();
