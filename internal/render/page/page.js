"use strict";

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

// The text of a cell, and of the small print under it.
function textsOf(cell) {
  const detail = cell.querySelector("small")?.textContent ?? "";
  return [cell.textContent.slice(0, cell.textContent.length - detail.length), detail];
}

// The heading of a section or a card, or the line of a fold without its count.
function headingOf(node) {
  const heading = node.matches(".answer") ? node.querySelector("h3") : node.matches("section, details") ? node.firstElementChild : null;
  return [...heading?.childNodes ?? []].filter((child) => !child.matches?.(".muted")).map((child) => child.textContent).join("");
}

// Paper cannot be clicked, so everything folded is opened for it.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  folded.forEach((details) => { details.open = true; });
  addEventListener("afterprint", () => folded.forEach((details) => { details.open = false; }), { once: true });
});
