// What is on screen: the chosen page, its large view, and the batch as the server last gave it.
import { showLocalTimes } from "./times.js";

export const byId = (id) => document.getElementById(id);
export const all = (selector) => [...document.querySelectorAll(selector)];
export const pageAt = (place) => document.querySelector(`li[data-page="${place}"]`);
export const documentOf = (page) => page.closest(".document");
export const firstPage = (section) => section?.querySelector("li");
export const say = (text) => (byId("status").textContent = text);
export let chosen;

// An action that makes no sense here. Unlike other failures, it need not stop the operator.
export class Slip extends Error {}

const { url, token } = document.body.dataset;
const parsed = (html) => new DOMParser().parseFromString(html, "text/html");
const SKIMMING_MS = 120;
const WARNING_MS = 6000;
let loading, shown, shownAt, warning;

export function warn(text) {
  byId("alert").textContent = text;
  clearTimeout(warning);
  warning = setTimeout(() => (byId("alert").textContent = ""), WARNING_MS);
}

// Keys do nothing until it is closed, so that a quick typist can't miss it.
export function stop(text) {
  const dialog = byId("stopped");
  document.querySelector("dialog[open]")?.close();
  dialog.querySelector("p").textContent = text;
  dialog.showModal();
  dialog.focus();
}

async function ask(path, options) {
  const response = await fetch(`${url}/${path}`, { ...options, redirect: "error" }).catch(() => {
    throw new Error("The server did not answer, or you were signed out. Load the page again.");
  });
  const text = await response.text();
  if (response.ok || response.status === 409) return [parsed(text), response.ok];
  const plain = response.headers.get("Content-Type")?.startsWith("text/plain");
  throw new Error(plain ? text : `The server answered ${response.status}. Load the page again.`);
}

export function choose(page) {
  if (!page) return;
  chosen?.removeAttribute("aria-current");
  chosen?.querySelector(".page").setAttribute("tabindex", -1);
  chosen = page;
  page.setAttribute("aria-current", "true");
  const button = page.querySelector(".page");
  button.tabIndex = 0;
  if (!document.querySelector("dialog[open]")) button.focus({ preventScroll: true });
  page.scrollIntoView({ block: "nearest" });
  byId("about").replaceChildren(documentOf(page).querySelector("template").content.cloneNode(true));
  showLocalTimes(byId("about"));
  showSheet(page);
}

async function showSheet(page) {
  const look = [page.dataset.page, page.dataset.blank, page.querySelector("img")?.src].join();
  if (look === shown) return;
  shown = look;
  loading?.abort();
  const { signal } = (loading = new AbortController());
  const sheet = byId("sheet");
  sheet.ariaBusy = true;
  const skimming = performance.now() - shownAt < SKIMMING_MS;
  shownAt = performance.now();
  try {
    // Pages that only flash past are not worth rendering.
    if (skimming) await new Promise((resolve) => setTimeout(resolve, SKIMMING_MS));
    const [answer] = await ask(`pages/${page.dataset.page}`, { signal });
    sheet.replaceChildren(...answer.body.children);
  } catch (error) {
    if (signal.aborted) return;
    shown = null;
    sheet.replaceChildren(); // Never another page's picture.
    warn(`The page could not be shown. ${error.message}`);
  }
  sheet.ariaBusy = false;
}

// The answer holds only the documents that changed. The others keep their elements and images.
function showBatch(answer) {
  const strip = byId("strip");
  const order = answer.getElementById("order").textContent.match(/\w+/g) ?? [];
  const sections = order.map((id) => answer.getElementById(id) ?? byId(id));
  const wanted = new Set(sections);
  for (const section of [...strip.children]) if (!wanted.has(section)) section.remove();
  let next = strip.firstElementChild;
  for (const section of sections) {
    if (section === next) next = next.nextElementSibling;
    else strip.insertBefore(section, next);
  }
  for (const id of ["progress", "log", "classes"]) byId(id).replaceWith(answer.getElementById(id));
  choose(pageAt(chosen.dataset.page) ?? firstPage(strip));
}

// Throws unless the action was applied.
export async function send(path, body, type) {
  const { version } = byId("progress").dataset;
  const headers = { "X-Intake-Action": token, "Content-Type": type };
  const [answer, applied] = await ask(`${path}?version=${version}`, { method: "POST", headers, body });
  const message = answer.getElementById("answer").textContent.trim();
  showBatch(answer);
  if (!applied) throw new (answer.querySelector("[data-stop]") ? Error : Slip)(message);
  warn("");
  say(message);
}
