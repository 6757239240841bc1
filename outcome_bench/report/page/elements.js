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

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

byId("copy")?.addEventListener("click", async () => {
  getSelection().selectAllChildren(byId("command"));
  await navigator.clipboard?.writeText(byId("command").textContent);
  byId("copy").textContent = navigator.clipboard ? "Copied" : "Selected";
});
