// A row is a decision and a note on one set of images. `recorded` rows are those that the last build
// read, and a draft is a later change. Each draft is stored by itself, so tabs cannot erase each other's.
// A draft's `saves` are the states of its row in the files that were saved, oldest first.
const prefix = `venire ${location.pathname} `;
const key = (row) => `${row.concept} ${row.shown.toLowerCase()}`;
const forms = [...document.querySelectorAll(".decide")];
const pairs = [...document.querySelectorAll(".pair")].filter((pair) => pair.querySelector(".decide"));
const filter = document.getElementById("undecided");
const same = (a, b) => (a?.decision ?? "") === (b?.decision ?? "") && (a?.note ?? "").trim() === (b?.note ?? "").trim();
const stored = (name) => JSON.parse(localStorage.getItem(prefix + name) ?? "null");
const store = (name, value) => localStorage.setItem(prefix + name, JSON.stringify(value));
const recorded = () => new Map(stored("recorded").map((row) => [key(row), row]));

function drafts() {
  const names = Object.keys(localStorage).filter((name) => name.startsWith(`${prefix}draft `));
  return names.map((name) => JSON.parse(localStorage.getItem(name))).sort((a, b) => a.time - b.time);
}

// The page that was loaded last is the newest build's, and an older tab goes by it too.
function takeInBuild() {
  const before = stored("recorded") ? recorded() : new Map();
  store("recorded", JSON.parse(document.querySelector("script#recorded").textContent));
  const now = recorded();
  for (const draft of drafts()) {
    const row = now.get(key(draft));
    const built = same(draft, row) && same(draft.saves.at(-1) ?? row, row);
    // A build that read an earlier save must not undo a later one.
    const editedInFile = same(draft, draft.saves.at(-1)) && ![before.get(key(draft)), ...draft.saves].some((one) => same(one, row));
    if (built || editedInFile) localStorage.removeItem(`${prefix}draft ${key(draft)}`);
  }
}

// Of several accepted attempts at a concept, only the last stays accepted, as in a build.
function currentRows() {
  const rows = new Map();
  const accepted = new Map();
  for (const row of [...stored("recorded"), ...drafts()]) {
    rows.delete(key(row));
    rows.set(key(row), row);
  }
  for (const row of [...rows.values()].filter((one) => one.decision === "accept" && onPage.has(key(one)))) {
    const earlier = accepted.get(row.concept);
    if (earlier) rows.set(key(earlier), { ...earlier, decision: "" });
    accepted.set(row.concept, row);
  }
  return rows;
}

const onPage = new Set(forms.map((form) => key(form.dataset)));

function refresh() {
  const rows = currentRows();
  for (const form of forms) {
    const row = rows.get(key(form.dataset));
    for (const choice of form.querySelectorAll("[type=radio]")) choice.checked = choice.value === row?.decision;
    const note = form.querySelector("[name=note]");
    if (note.value !== (row?.note ?? "")) note.value = row?.note ?? "";
  }
  for (const pair of pairs) {
    const [first, ...others] = [...pair.querySelectorAll(".decide")].map((form) => rows.get(key(form.dataset))?.decision);
    pair.classList.toggle("decided", Boolean(first) || others.includes("accept"));
  }
  const built = recorded();
  const decided = drafts().filter((draft) => draft.decision);
  const unsaved = decided.filter((draft) => !same(draft, draft.saves.at(-1) ?? built.get(key(draft))));
  const unbuilt = decided.filter((draft) => same(draft, draft.saves.at(-1)) && !same(draft, built.get(key(draft))));
  document.getElementById("tally").textContent = `${document.querySelectorAll(".decided").length} of ${pairs.length} decided`;
  document.getElementById("unsaved").textContent = unsaved.length ? `${unsaved.length} unsaved` : "";
  document.getElementById("unbuilt").textContent = unbuilt.length ? `${unbuilt.length} saved, not yet built` : "";
}

function change(form) {
  const { concept, shown } = form.dataset;
  const decision = form.querySelector("[type=radio]:checked")?.value ?? "";
  const draft = (row) => store(`draft ${key(row)}`, { ...row, saves: stored(`draft ${key(row)}`)?.saves ?? [], time: Date.now() });
  for (const other of decision === "accept" ? currentRows().values() : []) {
    if (other.concept === concept && other.decision === "accept" && onPage.has(key(other))) draft({ ...other, decision: "" });
  }
  draft({ concept, shown, decision, note: form.querySelector("[name=note]").value });
  refresh();
}

// A pair stays in view until one moves on, so that there is time for a note.
function applyFilter() {
  for (const pair of pairs) pair.hidden = filter.checked && pair.classList.contains("decided") && !pair.contains(document.activeElement);
}

function save() {
  const columns = ["concept", "shown", "decision", "note"];
  // A leading apostrophe stops a spreadsheet from running text as a formula.
  const cell = (text) => `"${(text ?? "").trim().replace(/^[=+\-@]/, "'$&").replaceAll('"', '""')}"`;
  const lines = [...currentRows().values()].filter((row) => row.decision).map((row) => columns.map((name) => cell(row[name])));
  const text = "\ufeff" + [columns, ...lines].map((line) => line.join(",") + "\r\n").join("");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  link.download = "review.csv";
  link.click();
  for (const draft of drafts().filter((one) => !same(one, one.saves.at(-1)) || !one.saves.length)) {
    store(`draft ${key(draft)}`, { ...draft, saves: [...draft.saves, { decision: draft.decision, note: draft.note }] });
  }
  refresh();
}

function onKey(event) {
  const pair = event.target.closest(".pair");
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.name === "note") return ["Enter", "Escape"].includes(event.key) && pair.focus();
  const form = event.target.closest(".decide") ?? pair?.querySelector(".decide");
  const decision = { a: "accept", r: "reject", d: "redo" }[event.key];
  const step = { j: 1, k: -1 }[event.key];
  if (decision) form?.querySelector(`[value=${decision}]`)?.click();
  else if (event.key === "n") form?.querySelector("[name=note]").focus();
  else if (step) {
    const visible = pairs.filter((one) => !one.hidden);
    const next = visible[pair ? visible.indexOf(pair) + step : 0];
    next?.focus({ preventScroll: true });
    next?.scrollIntoView({ block: "center" });
    applyFilter();
  } else return;
  event.preventDefault();
}

function start() {
  takeInBuild();
  refresh();
  for (const form of forms) form.addEventListener("input", () => change(form));
  filter.addEventListener("change", applyFilter);
  document.getElementById("save").addEventListener("click", save);
  document.addEventListener("keydown", onKey);
  addEventListener("storage", refresh);
  document.body.inert = false;
}

// If a file's script touches localStorage before Chromium has registered the page, the page gets a
// private copy that a reload loses. An answer from the browser shows that it is registered.
document.body.inert = true;
Promise.allSettled([navigator.locks?.query()]).then(start);
