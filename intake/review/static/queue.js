import { showLocalTimes } from "./times.js";

const links = [...document.querySelectorAll("tbody a")];
showLocalTimes(document);
links[0]?.focus();
addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  links[links.indexOf(document.activeElement) + step]?.focus();
});
