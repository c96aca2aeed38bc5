const { columns, items } = JSON.parse(document.getElementById("item-data").textContent);
const [search, table, more, view] = ["search", "item-table", "more", "item-view"].map((id) => document.getElementById(id));
const PAGE = 25;
let matching = items;

// Children are appended as nodes or as text, and never parsed as HTML.
function element(tag, children = [], properties = {}) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...[children].flat());
  return made;
}

function answers(title, header, rows) {
  const used = header.map((_, at) => rows.some((row) => row[at]));
  const cell = (tag, text, at) => element(tag, text, { className: header[at] === "Answer" ? "answer" : "" });
  const line = (tag, texts) => element("tr", texts.flatMap((text, at) => (used[at] ? cell(tag, text, at) : [])));
  const lines = [line("th", header), ...rows.map((row) => line("td", row))];
  return rows.length ? [element("h3", title), element("table", lines)] : [];
}

function openItem(item) {
  const parts = item.parts.map(([name, heading, image, text]) => {
    const shown = [image && element("img", [], { src: image, alt: heading }), text && element("pre", text)];
    return element("div", [element("small", heading), ...shown.filter(Boolean)], { className: `part ${name}` });
  });
  view.lastChild.replaceChildren(
    element("h2", item.cells[0]),
    element("div", parts, { className: "parts" }),
    ...answers("Raters", ["Pool", "Rater", "Question", "Answer", "Order", "Not counted"], item.ratings),
    ...answers("Judges", ["Judge", "Condition", "Question", "Answer", "Order", "Reply"], item.judgments),
  );
  view.showModal();
  view.scrollTop = 0;
}

function showMore() {
  const body = table.tBodies[0];
  for (const item of matching.slice(body.rows.length, body.rows.length + PAGE * (body.rows.length ? 8 : 1))) {
    const name = element("button", item.cells[0], { className: "link", onclick: () => openItem(item) });
    body.append(element("tr", [name, ...item.cells.slice(1)].map((cell) => element("td", cell))));
  }
  more.hidden = body.rows.length >= matching.length;
  document.getElementById("found").textContent = `${body.rows.length} of ${matching.length.toLocaleString("en")} shown`;
}

search.addEventListener("input", () => {
  const words = search.value.toLowerCase().split(/\s+/);
  const text = (item) => (item.text ??= [item.cells, item.parts.map((part) => [part[1], part[3]]), item.ratings, item.judgments].join(" ").toLowerCase());
  matching = items.filter((item) => words.every((word) => text(item).includes(word)));
  table.tBodies[0].replaceChildren();
  showMore();
});
more.addEventListener("click", showMore);
view.addEventListener("click", (event) => event.target === view && view.close());
table.tHead.rows[0].append(...columns.map((name) => element("th", name)));
showMore();
