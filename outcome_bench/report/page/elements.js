// Text only ever enters the page as text nodes, never as markup.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const MARKS = { correct: "✓", wrong: "✗", lost: "?" };

function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const tag = (text) => make("span", "tag", text);
const part = (title, text, className = "") => make("div", "", make("p", "who", title), make("pre", className, text));

function button(className, text, press) {
  const element = make("button", className, text);
  element.type = "button";
  element.addEventListener("click", () => press(element));
  return element;
}

// What lies in it is made only once it is opened.
function folded(className, summary, contents, isOpen = false) {
  const element = make("details", className, make("summary", "", ...summary));
  const fill = () => element.open && element.children.length === 1 && element.append(...contents());
  element.addEventListener("toggle", fill);
  element.open = isOpen;
  fill();
  return element;
}

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

byId("copy")?.addEventListener("click", async () => {
  getSelection().selectAllChildren(byId("command"));
  await navigator.clipboard?.writeText(byId("command").textContent);
  byId("copy").textContent = navigator.clipboard ? "Copied" : "Selected";
});
