const recorded = document.getElementById("recorded").textContent;
const key = (row) => `${row.concept} ${row.shown}`;
const decisions = new Map(JSON.parse(recorded).map((row) => [key(row), row]));
const forms = [...document.querySelectorAll(".decide")];
const first = [...document.querySelectorAll(".pair > .decide")];

// Unsaved decisions survive a reload, until a build has read a newer file.
const store = `venire ${location.pathname}`;
const draft = JSON.parse(localStorage.getItem(store) ?? "null");
if (draft?.recorded === recorded) draft.rows.forEach((row) => decisions.set(key(row), row));

function tally() {
  const done = first.filter((form) => decisions.has(key(form.dataset)));
  document.getElementById("tally").textContent = `${done.length} of ${first.length} decided`;
}

for (const form of forms) {
  const earlier = decisions.get(key(form.dataset));
  const choices = [...form.querySelectorAll("[type=radio]")];
  const note = form.querySelector("[name=note]");
  for (const choice of choices) choice.checked = choice.value === earlier?.decision;
  note.value = earlier?.note ?? "";
  form.addEventListener("input", () => {
    const decision = choices.find((choice) => choice.checked)?.value;
    const row = { ...form.dataset, decision, note: note.value };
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
