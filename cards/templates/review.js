const recorded = document.getElementById("recorded").textContent;
const key = (row) => `${row.concept} ${row.shown}`;
const decisions = new Map(JSON.parse(recorded).map((row) => [key(row), row]));
const forms = [...document.forms];

// Unsaved decisions survive a reload, until a build has read a newer file.
const store = `venire ${location.pathname}`;
const draft = JSON.parse(localStorage.getItem(store) ?? "null");
if (draft?.recorded === recorded) draft.rows.forEach((row) => decisions.set(key(row), row));

function tally() {
  const first = [...document.querySelectorAll(".pair > form")];
  const done = first.filter((form) => decisions.has(key(form.dataset)));
  document.getElementById("tally").textContent = `${done.length} of ${first.length} decided`;
}

for (const form of forms) {
  const earlier = decisions.get(key(form.dataset));
  form.elements.decision.value = earlier?.decision ?? "";
  form.elements.note.value = earlier?.note ?? "";
  form.addEventListener("input", () => {
    const row = { ...form.dataset, ...Object.fromEntries(new FormData(form)) };
    if (!row.decision) return;
    decisions.delete(key(row)); // the newest decision goes last, where it wins
    decisions.set(key(row), row);
    localStorage.setItem(store, JSON.stringify({ recorded, rows: [...decisions.values()] }));
    tally();
  });
}
tally();

document.getElementById("save").addEventListener("click", () => {
  const columns = ["concept", "shown", "decision", "note"];
  // A leading apostrophe stops a spreadsheet from running text as a formula.
  const cell = (text) => `"${(text ?? "").trim().replace(/^[=+\-@]/, "'$&").replaceAll('"', '""')}"`;
  const lines = [...decisions.values()].map((row) => columns.map((name) => cell(row[name])));
  const text = "\ufeff" + [columns, ...lines].map((line) => line.join(",") + "\r\n").join("");
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  link.download = "review.csv";
  link.click();
});
