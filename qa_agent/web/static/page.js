// The page's behaviour. The server makes all the HTML, with stored text escaped; this script only puts it in place.

const token = new URLSearchParams(location.search).get("token");
const byId = id => document.getElementById(id);
const cards = byId("cards"), line = byId("line"), completions = byId("completions"), loader = byId("loader");
const OPENING = "Opening the graph...";
const typedLines = [];
let visit = sessionStorage.getItem("visit"); // Each tab has its own conversation, which outlives a reload.
let turns = 0, running = 0, isAsking = false, isPolling = false, linesBack = 0;

// Talking to the server

async function request(path, fields) {
  const options = { headers: { Authorization: `Bearer ${token}` } };
  if (fields) {
    Object.assign(options, { method: "POST", body: fields instanceof FormData ? fields : new URLSearchParams(fields) });
  }
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer. Check that it is still running.");
  });
  if (!response.ok) throw Object.assign(new Error(await response.text()), { status: response.status });
  return response;
}

const inVisit = (path, fields) => request(`visits/${visit}${path}`, fields);
const pathOf = element => `/answers/${element.closest("article").dataset.place}`;

// If the work takes more than a moment, its progress and the stop button are shown.
async function working(promise, label = "Working...") {
  running += 1;
  const started = Date.now(), timer = setInterval(() => showProgress(label, started), 400);
  try {
    return await promise;
  } finally {
    clearInterval(timer);
    running -= 1;
    if (!running) {
      byId("working").hidden = true;
      byId("step").textContent = "";
      byId("bar").removeAttribute("value");
    }
  }
}

async function showProgress(label, started) {
  const seconds = Math.round((Date.now() - started) / 1000);
  byId("elapsed").textContent = seconds < 3 ? "" : `${seconds} s`;
  byId("working").hidden = false;
  byId("step").textContent ||= label;
  if (!visit || isPolling) return;
  isPolling = true;
  const { now, share_done: shareDone } = await inVisit("/progress").then(response => response.json(), () => ({}));
  isPolling = false;
  if (!running) return;
  byId("step").textContent = now || label;
  if (shareDone) byId("bar").value = shareDone;
  else byId("bar").removeAttribute("value");
}

const htmlFrom = async (path, fields) => (await working(inVisit(path, fields))).text();

function notify(text) {
  byId("notice").textContent = text;
}

function guarded(handler) {
  return async event => {
    try {
      await handler(event);
    } catch (error) {
      notify(error.message);
    }
  };
}

// The conversation

async function startVisit(graph) {
  visit = (await (await working(request("visits", { graph }), OPENING)).json()).key;
  sessionStorage.setItem("visit", visit);
  await showVisit();
}

async function showVisit() {
  const state = await (await working(inVisit(""), OPENING)).json();
  turns = state.turns;
  document.title = `${state.graph} · qa-agent`;
  byId("graph").replaceChildren(...state.graphs.map(name => new Option(name, name, false, name === state.graph)));
  cards.innerHTML = state.html;
  cards.querySelectorAll("article").forEach(drawChart);
  cards.lastElementChild.scrollIntoView();
  line.focus();
}

async function takeTurn(path, fields) {
  if (isAsking) return notify("The last question is still running. Wait for it, or stop it.");
  isAsking = true;
  notify("");
  try {
    const response = await working(inVisit(path, { ...fields, seen: turns }));
    turns = Number(response.headers.get("X-Turns"));
    if (response.headers.has("Content-Disposition")) await save(response);
    else addCard(await response.text());
    return true;
  } catch (error) {
    if (error.status === 409) await showVisit();
    throw error;
  } finally {
    isAsking = false;
  }
}

function cardFrom(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content.firstElementChild;
}

function addCard(html) {
  const card = cardFrom(html);
  if (card.dataset.place) {
    cards.querySelector(`[data-place="${card.dataset.place}"]`)?.remove();
    cards.querySelectorAll(".choices button").forEach(button => { button.disabled = true; });
  }
  cards.append(card);
  drawChart(card);
  centreDrawing(card);
  card.scrollIntoView();
  byId("spoken").textContent = card.querySelector(".summary, .problem, .message")?.textContent ?? "Done.";
  const network = card.querySelector("[data-opens]");
  if (network) togglePanel(network).then(() => showIfLast(card));
  line.focus({ preventScroll: true });
}

// A card grows as its picture arrives, and only then can its top reach the top of the screen.
function showIfLast(card) {
  if (card === cards.lastElementChild) card.scrollIntoView();
}

function replaceCard(old, html) {
  const card = cardFrom(html);
  old.replaceWith(card);
  drawChart(card);
  return card;
}

function drawChart(card) {
  const image = card.querySelector(".chart");
  if (!image) return;
  const width = Math.min(Math.max(image.parentElement.clientWidth, 300), 1600);
  image.addEventListener("load", () => showIfLast(card), { once: true });
  image.src = `visits/${visit}${pathOf(card)}/chart?${new URLSearchParams({ width, kind: image.dataset.kind, token })}`;
}

// A tall network scrolls in its frame, and starts at what was asked about.
function centreDrawing(parent) {
  const frame = parent.querySelector(".drawing"), box = frame?.querySelector(".marked") ?? frame?.querySelector(".node");
  if (box) frame.scrollTop += box.getBoundingClientRect().top - frame.getBoundingClientRect().top - frame.clientHeight / 2;
}

async function togglePanel(button) {
  const card = button.closest("article"), panel = card.querySelector(".panel");
  const wasOpen = button.ariaExpanded === "true";
  card.querySelectorAll("[data-panel]").forEach(other => { other.ariaExpanded = String(other === button && !wasOpen); });
  panel.replaceChildren();
  if (wasOpen) return;
  if (button.dataset.panel === "keep") {
    panel.append(card.querySelector("template").content.cloneNode(true));
    panel.querySelector("input").focus();
    return;
  }
  try {
    const html = await htmlFrom(`${pathOf(card)}/${button.dataset.panel}`);
    if (button.ariaExpanded === "true") panel.innerHTML = html;
    centreDrawing(panel);
  } catch (error) {
    panel.replaceChildren(paragraph("problem", error.message));
  }
}

function paragraph(className, textContent) {
  return Object.assign(document.createElement("p"), { className, textContent });
}

async function keep(form) {
  try {
    form.outerHTML = await htmlFrom(`${pathOf(form)}/keep`, new FormData(form));
  } catch (error) {
    const [reason, canReplace] = error.message.split(", or add --replace");
    form.querySelector(".problem").textContent = canReplace ? `${reason}, or replace it.` : reason;
    form.querySelector(".check").hidden = !canReplace;
  }
}

async function save(response) {
  const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(await response.blob()), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

function mayLeave() {
  return !turns || confirm("This clears the answers on the page. Go on?");
}

// What each button does, by its data-do.

const actions = {
  say: button => takeTurn("/say", { line: button.dataset.line }),
  suggest: button => takeTurn("/say", { line: button.dataset.line, alone: true }),
  openGraph: button => mayLeave() && startVisit(button.dataset.graph),
  stop: () => inVisit("/stop", {}),
  startAfresh: () => mayLeave() && startVisit(byId("graph").value),
  zoom: button => button.parentElement.previousElementSibling.classList.toggle("zoomed"),

  async panel(button) {
    await togglePanel(button);
    button.closest("article").querySelector(".panel").scrollIntoView({ block: "nearest" });
  },

  async rows(button) {
    const rows = button.closest(".rows");
    rows.innerHTML = await htmlFrom(`${pathOf(rows)}/table?${button.dataset.query}`);
    const same = rows.querySelector(`[data-name="${button.dataset.name}"]:enabled`);
    (same ?? rows.querySelector(".paging :enabled")).focus({ preventScroll: true });
  },

  async download(button) {
    const menu = button.closest("details");
    menu.open = false;
    menu.querySelector("summary").focus();
    await save(await working(inVisit(`${button.closest("article") ? pathOf(button) : ""}/files/${button.dataset.file}`)));
  },

  async leaveOut(button) {
    const card = replaceCard(button.closest("article"), await htmlFrom(`${pathOf(button)}/leave-out`, {}));
    card.querySelector(".actions summary").focus();
  },

  openLoader() {
    if (loader.open) return;
    byId("uploading").reset();
    forgetReview();
    // A dialog shuts out the rest of the page, so the progress bar moves into it.
    loader.querySelector(".buttons").append(byId("working"));
    loader.showModal();
  },

  closeLoader: () => loader.close(),

  async load() {
    const loaded = await inLoader(async () => (await working(inVisit("/load", {}))).json());
    if (!loaded) return;
    // Closing the dialog stops what is running, so the next work waits until it has closed.
    if (loader.open) {
      await new Promise(closed => {
        loader.addEventListener("close", closed, { once: true });
        loader.close();
      });
    }
    byId("graph").append(new Option(loaded.graph));
    notify(loaded.told);
    await startVisit(loaded.graph);
    notify("");
    cards.querySelector(".welcome h2").after(paragraph("message", loaded.told));
  },
};

function goOnFrom(node) {
  return takeTurn("/about", { node: node.dataset.node, line: `Tell me about ${node.ariaLabel}` });
}

document.addEventListener("click", guarded(event => {
  document.querySelectorAll(".menu[open]").forEach(menu => { menu.open = menu.contains(event.target); });
  const button = event.target.closest("button[data-do]"), node = event.target.closest("[data-node]");
  if (button || node) notify("");
  if (button) return actions[button.dataset.do](button);
  if (node) return goOnFrom(node);
}));

document.addEventListener("keydown", guarded(event => {
  if (event.key === "Escape" && !event.defaultPrevented) {
    document.querySelectorAll(".menu[open]").forEach(menu => { menu.open = false; });
    if (running) return actions.stop();
  }
  if (event.target.matches("[data-node]") && ["Enter", " "].includes(event.key)) {
    event.preventDefault();
    return goOnFrom(event.target);
  }
}));

cards.addEventListener("change", guarded(async ({ target }) => {
  if (target.dataset.do !== "redraw") return;
  const html = await htmlFrom(`${pathOf(target)}/redraw`, { kind: target.value });
  replaceCard(target.closest("article"), html).querySelector("select").focus();
}));

// Pointing at a box, or moving to it by keyboard, picks out its own lines and neighbours.
function pickOut({ target }) {
  const drawing = target.closest(".drawing"), box = target.closest(".node");
  if (!drawing) return;
  const near = new Set([box?.id]);
  for (const link of drawing.querySelectorAll(".link")) {
    const ends = link.dataset.ends.split(" "), isOwn = !box || ends.includes(box.id);
    link.classList.toggle("faded", !isOwn);
    if (isOwn) ends.forEach(end => near.add(end));
  }
  drawing.querySelectorAll(".node").forEach(node => node.classList.toggle("faded", Boolean(box) && !near.has(node.id)));
}

cards.addEventListener("pointerover", pickOut);
cards.addEventListener("focusin", pickOut);

cards.addEventListener("submit", guarded(event => {
  event.preventDefault();
  return keep(event.target);
}));

byId("graph").addEventListener("change", guarded(({ target }) => (mayLeave() ? startVisit(target.value) : showVisit())));

// The question box

byId("asking").addEventListener("submit", guarded(async event => {
  event.preventDefault();
  closeCompletions();
  // As in the terminal, Enter alone takes the first of the choices.
  const typed = line.value, text = typed.trim() || (cards.querySelector(".choices :enabled") ? "1" : "");
  if (!text || !(await takeTurn("/say", { line: text }))) return;
  typedLines.push(text);
  linesBack = 0;
  if (line.value === typed) line.value = "";
}));

let completionTimer;

line.addEventListener("input", () => {
  closeCompletions();
  linesBack = 0;
  // Typing goes on without completions if they cannot be had.
  completionTimer = setTimeout(() => showCompletions().catch(closeCompletions), 120);
});

async function showCompletions() {
  const beforeCaret = () => line.value.slice(0, line.selectionStart);
  const typed = beforeCaret(), timer = completionTimer;
  const found = await (await inVisit(`/completions?${new URLSearchParams({ typed })}`)).json();
  if (timer !== completionTimer || typed !== beforeCaret()) return;
  completions.replaceChildren(...found.map(({ text, replaces, about }, at) => {
    const option = Object.assign(document.createElement("li"), { id: `completion${at}`, role: "option", textContent: text });
    // The server counts characters, where JavaScript counts an emoji as two.
    Object.assign(option.dataset, { text, start: [...typed].slice(0, -replaces).join("").length, end: typed.length });
    option.append(Object.assign(document.createElement("small"), { textContent: about }));
    return option;
  }));
  completions.hidden = !found.length;
  line.ariaExpanded = String(found.length > 0);
}

function closeCompletions() {
  clearTimeout(completionTimer);
  completionTimer = null;
  completions.hidden = true;
  completions.replaceChildren();
  line.ariaExpanded = "false";
  line.removeAttribute("aria-activedescendant");
}

function complete({ dataset }) {
  line.setRangeText(dataset.text, Number(dataset.start), Number(dataset.end), "end");
  closeCompletions();
}

function moveInCompletions(chosen, isDown) {
  const next = isDown
    ? chosen?.nextElementSibling ?? completions.firstElementChild
    : chosen?.previousElementSibling ?? completions.lastElementChild;
  chosen?.removeAttribute("aria-selected");
  next.ariaSelected = "true";
  next.scrollIntoView({ block: "nearest" });
  line.setAttribute("aria-activedescendant", next.id);
}

function moveInHistory(isDown) {
  linesBack = Math.min(Math.max(linesBack + (isDown ? -1 : 1), 0), typedLines.length);
  line.value = linesBack ? typedLines.at(-linesBack) : "";
}

line.addEventListener("keydown", event => {
  if (event.isComposing || event.shiftKey) return;
  const isOpen = !completions.hidden, chosen = completions.querySelector("[aria-selected]");
  const isArrow = ["ArrowUp", "ArrowDown"].includes(event.key), isDown = event.key === "ArrowDown";
  if (isOpen && isArrow) moveInCompletions(chosen, isDown);
  else if (isOpen && event.key === "Escape") closeCompletions();
  else if (isOpen && event.key === "Tab") complete(chosen ?? completions.firstElementChild);
  else if (chosen && event.key === "Enter") complete(chosen);
  else if (event.key === "Enter") byId("asking").requestSubmit();
  else if (isArrow && (linesBack || !line.value)) moveInHistory(isDown);
  else return;
  event.preventDefault();
});

line.addEventListener("blur", closeCompletions);

completions.addEventListener("mousedown", event => {
  event.preventDefault(); // The box keeps the focus.
  const option = event.target.closest("li");
  if (option) complete(option);
});

// Loading tables

let isMappingEdited = false;

function forgetReview() {
  showReview("");
  isMappingEdited = false;
  byId("editing").hidden = true;
}

function showReview(html) {
  byId("review").innerHTML = html;
  byId("preview").hidden = Boolean(html);
  byId("load").hidden = !html;
  byId("afresh").hidden = ![...byId("graph").options].some(option => option.value === byId("name").value.toLowerCase());
}

async function inLoader(work) {
  const controls = loader.querySelectorAll("input, textarea, .main");
  const finished = work();
  controls.forEach(control => { control.disabled = true; });
  try {
    return await finished;
  } catch (error) {
    showReview("");
    byId("review").append(paragraph("problem", error.message));
    byId("review").scrollIntoView();
  } finally {
    controls.forEach(control => { control.disabled = false; });
    loader.querySelector(".main:not([hidden])").focus();
  }
}

async function preview() {
  const files = byId("files"), largest = Number(files.dataset.largest);
  if ([...files.files].reduce((total, file) => total + file.size, 0) > largest) {
    throw new Error(`That is over the limit of ${largest / 1e6} MB. Load a part of it, or ask the server's owner.`);
  }
  const fields = new FormData(byId("uploading"));
  if (isMappingEdited) fields.set("mapping", byId("mapping").value);
  const { html, mapping } = await (await working(inVisit("/upload", fields))).json();
  showReview(html);
  byId("mapping").value = mapping;
  byId("editing").hidden = false;
  byId("editing").open = false;
  loader.scrollTop = 0;
}

function filesChosen() {
  // Of several tables, the largest is mostly the one that the others describe.
  const [largest] = [...byId("files").files].sort((first, second) => second.size - first.size);
  if (!largest) return;
  const stem = largest.name.replace(/\.[^.]*$/, "").toLowerCase();
  byId("name").value ||= (stem.match(/[\p{L}\p{N}]+/gu) ?? ["tables"]).join("-").slice(0, 60);
  forgetReview();
  byId("uploading").requestSubmit();
}

if (loader) {
  byId("files").addEventListener("change", filesChosen);
  byId("editing").addEventListener("toggle", ({ target }) => target.open && target.scrollIntoView());
  byId("uploading").addEventListener("input", ({ target }) => {
    if (target.id !== "mapping") return showReview("");
    // The findings stay in view while they are acted on, but what is loaded must be previewed first.
    isMappingEdited = true;
    byId("preview").hidden = false;
    byId("load").hidden = true;
  });
  byId("uploading").addEventListener("submit", event => {
    event.preventDefault();
    inLoader(preview);
  });
  loader.addEventListener("close", guarded(() => {
    byId("notice").before(byId("working"));
    line.focus();
    return running && actions.stop();
  }));
}

document.addEventListener("dragover", event => event.dataTransfer.types.includes("Files") && event.preventDefault());
document.addEventListener("drop", event => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  if (!loader) return notify("This server is read-only, so nothing can be loaded.");
  actions.openLoader();
  byId("files").files = event.dataTransfer.files;
  filesChosen();
});

guarded(async () => {
  try {
    await (visit ? showVisit() : startVisit(""));
  } catch (error) {
    if (error.status !== 404) throw error;
    await startVisit("");
  }
})();
