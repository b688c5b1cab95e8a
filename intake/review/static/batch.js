// Turns keys and clicks into actions. They run one after another, so nobody has to wait to type.
import { askForClass } from "./classes.js";
import { all, byId, choose, chosen, documentOf, firstPage, pageAt } from "./desk.js";
import { Slip, say, send, stop, warn } from "./desk.js";
import { showLocalTimes } from "./times.js";

const placeOf = (page) => page.dataset.page.split("/").map(Number);
const decide = (action) => send("decisions", JSON.stringify({ action }), "application/json");
const onPage = (verb, more) => decide({ verb, page: placeOf(chosen), ...more });
const beside = (list, item, step) => list[list.indexOf(item) + step];
const pageBeside = (step) => beside(all("li[data-page]"), chosen, step);
const toDocument = (step) => choose(firstPage(beside(all(".document"), documentOf(chosen), step)));
const doubtIn = (section) => section?.querySelector("li:has(b, .void)") ?? firstPage(section);
const scrollSheet = (by) => document.querySelector(".picture")?.scrollBy(0, (by * innerHeight) / 2);
let lifted, dragging;

function toDoubt(step) {
  const documents = step > 0 ? all(".document") : all(".document").reverse();
  const after = documents.indexOf(documentOf(chosen)) + 1;
  const around = [...documents.slice(after), ...documents.slice(0, after)];
  const found = around.find((section) => section.matches(".doubtful"));
  if (found) choose(doubtIn(found));
  else say("Nothing is left to review in this batch. Q goes back to the queue.");
}

function lift(page) {
  all(".lifted").forEach((other) => other.classList.remove("lifted"));
  page?.classList.add("lifted");
  lifted = page?.dataset.page;
  say(page ? "Click the page that it should follow, or choose it and press V. Esc cancels." : "");
}

async function put(side, target = chosen) {
  const page = lifted && pageAt(lifted);
  if (!page) return say("First pick a page up with X.");
  lift(null);
  choose(page);
  if (target !== page) await onPage("move", { side, target: placeOf(target) });
}

// At its document's edge, a page first crosses into the next document.
function nudge(step) {
  const target = pageBeside(step);
  if (!target) return;
  const side = (documentOf(target) === documentOf(chosen)) === step > 0 ? "after" : "before";
  return onPage("move", { side, target: placeOf(target) });
}

function reread(request) {
  say("Reading the page…");
  return request();
}

const upload = (file) =>
  reread(() => send(`pages/${chosen.dataset.page}/rescan`, file, "application/octet-stream"));

const commands = {
  select: () => lifted && put("after"),
  left: () => choose(pageBeside(-1)),
  right: () => choose(pageBeside(1)),
  up: () => toDocument(-1),
  down: () => toDocument(1),
  next: () => toDoubt(1),
  previous: () => toDoubt(-1),
  split: () => onPage("split"),
  merge: () => onPage("merge"),
  blank: () => onPage("blank", { blank: !("blank" in chosen.dataset) }),
  rotate: () => reread(() => onPage("rotate", { degrees: 90 })),
  rotateLeft: () => reread(() => onPage("rotate", { degrees: 270 })),
  nudgeLeft: () => nudge(-1),
  nudgeRight: () => nudge(1),
  lift: () => lift(chosen),
  cancel() {
    lift(null);
    warn("");
  },
  putAfter: () => put("after"),
  putBefore: () => put("before"),
  rescan: () => byId("file").click(),
  async approve() {
    if (!documentOf(chosen).matches(".approved")) {
      await decide({ verb: "approve", pages: [placeOf(chosen)] });
    }
    toDoubt(1);
  },
  async approveRest() {
    const pages = all(".doubtful").map(firstPage).map(placeOf);
    if (pages.length && confirm(`Approve the ${pages.length} doubtful documents as they stand?`)) {
      await decide({ verb: "approve", pages });
    }
  },
  async undo() {
    const { page } = document.querySelector("[data-do=undo]").dataset;
    await decide({ verb: "undo" });
    choose(pageAt(page));
  },
  words() {
    const on = document.body.classList.toggle("words");
    document.querySelector("[data-do=words]").ariaPressed = on;
  },
  zoom: () => document.body.classList.toggle("zoom"),
  scrollUp: () => scrollSheet(-1),
  scrollDown: () => scrollSheet(1),
  help: () => byId("help").showModal(),
  history() {
    showLocalTimes(byId("log"));
    byId("history").showModal();
  },
  queue: () => location.assign(document.querySelector(".home").href),
};

const KEYS = {
  arrowleft: "left", arrowright: "right", arrowup: "up", arrowdown: "down", n: "next",
  p: "previous", s: "split", m: "merge", c: "classify", b: "blank", r: "rotate", x: "lift",
  v: "putAfter", f: "rescan", a: "approve", u: "undo", w: "words", z: "zoom", h: "history",
  q: "queue", escape: "cancel", pageup: "scrollUp", pagedown: "scrollDown", "?": "help",
};
const SHIFTED = {
  arrowleft: "nudgeLeft", arrowright: "nudgeRight", r: "rotateLeft", v: "putBefore",
  a: "approveRest", "?": "help",
};
const REPEATING = ["left", "right", "up", "down", "scrollUp", "scrollDown"];

let line = Promise.resolve();
let failures = 0;
let waiting = 0;

// What was typed ahead of a failure was meant for another state of the batch, and is dropped.
function enqueue(step) {
  const failuresBefore = failures;
  document.body.dataset.waiting = ++waiting;
  line = line
    .then(() => failures === failuresBefore && step())
    .catch((error) => {
      failures += 1;
      say("");
      (error instanceof Slip ? warn : stop)(error.message);
    })
    .finally(() => (document.body.dataset.waiting = --waiting));
}

function run(name, section = documentOf(chosen)) {
  if (name !== "classify") return enqueue(commands[name]);
  // It opens at once: the letters that follow are a class's name, and not commands.
  const asked = askForClass(section.querySelector("header").textContent);
  enqueue(async () => {
    const chosenClass = await asked;
    if (chosenClass) await onPage("classify", { class: chosenClass });
  });
}

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (!chosen || document.querySelector("dialog[open]")) return;
  const name = (event.shiftKey ? SHIFTED : KEYS)[event.key.toLowerCase()];
  const scrolling = REPEATING.includes(name) && event.target.matches(".reading");
  if (!name || scrolling) return;
  event.preventDefault();
  if (!event.repeat || REPEATING.includes(name)) run(name);
});

addEventListener("click", ({ target }) => {
  const control = target.closest("[data-do]");
  if (!control || !chosen) return;
  const place = (control.closest("li") ?? firstPage(documentOf(control)))?.dataset.page;
  if (place) enqueue(() => choose(pageAt(place)));
  run(control.dataset.do, documentOf(control) ?? undefined);
});

byId("file").onchange = ({ target }) => {
  const [file] = target.files;
  target.value = "";
  if (file) enqueue(() => upload(file));
};

function dropSpot(event) {
  all("[data-drop]").forEach((page) => delete page.dataset.drop);
  const page = event.target.closest?.("li[data-page]");
  const box = page?.getBoundingClientRect();
  return [page, page && event.clientX < box.left + box.width / 2 ? "before" : "after"];
}

addEventListener("dragstart", (event) => lift((dragging = dropSpot(event)[0])));
addEventListener("dragend", (event) => {
  dropSpot(event);
  dragging = null;
  enqueue(() => lifted && lift(null));
});
addEventListener("dragover", (event) => {
  event.preventDefault();
  const [page, side] = dropSpot(event);
  if (page) page.dataset.drop = dragging ? side : "file";
});
addEventListener("drop", (event) => {
  event.preventDefault();
  const [page, side] = dropSpot(event);
  const [file] = event.dataTransfer.files;
  const place = page?.dataset.page;
  if (place && dragging) enqueue(() => put(side, pageAt(place)));
  else if (file && (place || event.target.closest("#sheet"))) {
    enqueue(() => {
      choose(pageAt(place));
      return upload(file);
    });
  }
});
addEventListener("beforeunload", (event) => waiting > 1 && event.preventDefault());

const named = location.hash && byId(location.hash.slice(1));
choose(doubtIn(named || document.querySelector(".doubtful")) ?? firstPage(byId("strip")));
chosen?.scrollIntoView({ block: "center" });
document.body.dataset.waiting = 0;
