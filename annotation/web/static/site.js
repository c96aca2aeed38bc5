// The site works without this script. It adds keys and zoom, and keeps a form until it is stored.
const answers = document.querySelector("#answers");
const dialog = document.querySelector("dialog");
let saving = false;

function complain(form, text) {
  form.querySelector("[data-not-saved]").textContent = text;
}

// The browser's own messages would be in the browser's language, and not the pool's.
function isComplete(form) {
  const field = form.querySelector("input:invalid, textarea:invalid");
  if (field) {
    const { required, invalid } = field.closest("fieldset").dataset;
    complain(form, field.validity.valueMissing && !field.validity.badInput ? required : invalid);
    field.focus();
    return false;
  }
  if (form === answers && [...document.images].some((image) => !image.naturalWidth)) {
    complain(form, form.dataset.imageFailed);
    return false;
  }
  return true;
}

async function save(event) {
  const form = event.target;
  event.preventDefault();
  if (saving || !isComplete(form)) return;
  saving = true;
  form.setAttribute("aria-busy", "true");
  complain(form, "");
  const body = new URLSearchParams(new FormData(form));
  if (event.submitter?.name) body.set(event.submitter.name, event.submitter.value);
  const stop = new AbortController();
  setTimeout(() => stop.abort(), 15000);
  let problem = form.querySelector("[data-not-saved]").dataset.notSaved;
  try {
    const headers = { "X-Scripted": "1" };
    const reply = await fetch(location.href, { method: "POST", body, headers, signal: stop.signal });
    if (reply.headers.has("X-Next")) return location.assign(reply.headers.get("X-Next"));
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    problem = page.querySelector("main p[lang]")?.textContent ?? problem;
  } catch {
    // The connection failed, and the message says so.
  }
  complain(form, problem);
  form.removeAttribute("aria-busy");
  saving = false;
}

function zoom(link) {
  const view = dialog.querySelector("div");
  const image = link.querySelector("img").cloneNode();
  view.replaceChildren(image);
  dialog.showModal();
  const shown = link.querySelector("img");
  const fitting = Math.min(innerWidth, (innerHeight * shown.naturalWidth) / shown.naturalHeight);
  image.style.width = `${Math.round(Math.max(2 * fitting, Math.min(shown.naturalWidth, 4 * fitting)))}px`;
  image.style.aspectRatio = `${shown.naturalWidth} / ${shown.naturalHeight}`;
  view.scrollTo((view.scrollWidth - view.clientWidth) / 2, (view.scrollHeight - view.clientHeight) / 2);
  view.focus();
}

function onKey(event) {
  const { target } = event;
  const typing = target.matches("textarea, input[type=number]");
  const commanding = event.ctrlKey || event.metaKey;
  if (event.isComposing || event.altKey || target.closest("details")) return;
  if (event.key === "+" && !typing && !commanding) {
    // Each press shows the next image, and the last closes the view.
    const links = [...document.querySelectorAll(".zoom")];
    const open = dialog.open ? links.findIndex((link) => link.href === dialog.querySelector("img").src) : -1;
    dialog.close();
    if (links[open + 1]) zoom(links[open + 1]);
  } else if (dialog.open) {
    return;
  } else if (event.key === "Enter" && (commanding || !target.matches("a, button, textarea"))) {
    event.preventDefault();
    if (!event.repeat) answers.requestSubmit();
  } else if (!typing && !commanding && !event.repeat) {
    // On an Arabic or Russian layout, a key counts by its place.
    const key = /^[a-z0-9-]$/i.test(event.key) ? event.key : event.code.replace(/^(Key|Digit)/, "");
    const option = [...answers.elements].find((one) => one.dataset.key === key.toLowerCase());
    option?.click();
    option?.focus();
  }
}

for (const form of document.querySelectorAll("form[data-guarded]")) {
  form.noValidate = true;
  form.addEventListener("submit", save);
  form.addEventListener("input", () => complain(form, ""));
}

if (answers) {
  document.addEventListener("keydown", onKey);
  dialog.querySelector("div").addEventListener("click", () => dialog.close());
  for (const link of document.querySelectorAll(".zoom")) {
    const image = link.querySelector("img");
    const failed = () => complain(answers, answers.dataset.imageFailed);
    image.complete && !image.naturalWidth ? failed() : image.addEventListener("error", failed);
    link.addEventListener("click", (event) => {
      event.preventDefault();
      zoom(link);
    });
  }
}

// A page that the browser kept for its Back button would show an old answer.
addEventListener("pageshow", (event) => event.persisted && location.reload());

// Time enough to read the code. Any touch or key keeps the page, and so does coming back to it.
const back = document.querySelector("#return");
if (back && performance.getEntriesByType("navigation")[0]?.type === "navigate") {
  const timer = setTimeout(() => location.assign(back.href), 5000);
  for (const kind of ["pointerdown", "keydown"]) addEventListener(kind, () => clearTimeout(timer));
}
