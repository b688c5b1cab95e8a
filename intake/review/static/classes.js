// The dialog that asks for a class.
const dialog = document.getElementById("classify");
const input = dialog.querySelector("input");
const list = dialog.querySelector("ul");
let index = 0;
let answer;

function choices() {
  const typed = input.value.trim();
  const names = [...document.querySelectorAll("#classes data")].map((data) => data.value);
  const at = (name) => name.toLowerCase().indexOf(typed.toLowerCase());
  const lead = (name) => (!typed ? 0 : at(name) + name.length / 1000); // An exact match is first.
  const known = names.filter((name) => at(name) >= 0).sort((a, b) => lead(a) - lead(b));
  const isNew = typed && !names.some((name) => name.toLowerCase() === typed.toLowerCase());
  return [...known.map((name) => [name, name]), ...(isNew ? [[typed, `New class: ${typed}`]] : [])];
}

function show() {
  const items = choices().map(([name, label], n) => {
    const item = document.createElement("li");
    Object.assign(item, { id: `choice${n}`, role: "option", textContent: label });
    item.ariaSelected = n === index;
    item.onclick = () => {
      answer(name);
      dialog.close();
    };
    return item;
  });
  list.replaceChildren(...items);
  input.setAttribute("aria-activedescendant", `choice${index}`);
  items[index]?.scrollIntoView({ block: "nearest" });
}

dialog.onclose = () => dialog.open || answer("");
input.oninput = () => {
  index = 0;
  show();
};
input.onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) index = (index + step + list.children.length) % list.children.length;
  else if (event.key !== "Enter") return;
  event.preventDefault();
  event.stopPropagation();
  if (step) show();
  else list.children[index]?.click();
};

// Resolves to "" if the operator cancels.
export function askForClass(current) {
  answer?.("");
  input.value = "";
  index = Math.max(choices().findIndex(([name]) => name === current), 0);
  dialog.showModal();
  show();
  return new Promise((resolve) => (answer = resolve));
}
