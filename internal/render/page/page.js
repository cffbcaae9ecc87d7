"use strict";

// Cells with a number come first, in its order; the rest follow as text.
function compareCells(a, b, direction) {
  const x = a.dataset.v, y = b.dataset.v;
  if (x !== undefined && y !== undefined) return direction * (x - y);
  if (x !== undefined || y !== undefined) return x === undefined ? 1 : -1;
  return direction * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
}

// A header sorts up, then down, then back to the report's order.
function addSorting(table, rows) {
  const headers = [...table.tHead.rows[0].cells];
  headers.forEach((header, column) => {
    const button = document.createElement("button");
    button.type = "button";
    button.append(...header.childNodes);
    header.append(button);
    button.addEventListener("click", () => {
      const order = { null: "ascending", ascending: "descending" }[header.getAttribute("aria-sort")];
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      const sorted = [...rows];
      if (order) {
        header.setAttribute("aria-sort", order);
        sorted.sort((a, b) => compareCells(a.cells[column], b.cells[column], order === "ascending" ? 1 : -1));
      }
      table.tBodies[0].append(...sorted);
    });
  });
}

// A row stays if it holds every word typed. "us" finds "µs", and "4 KiB" does not find "64 KiB".
function addFilter(table, rows) {
  const fold = (text) => text.toLowerCase().replace(/[µμ]/g, "u").replace(/(\d) (?=(?:[kmg]i)?b\b|[num]?s\b)/g, "$1");
  const texts = rows.map((row) => fold(" " + [...row.cells].map((cell) => cell.textContent).join(" ")).replace(/[=(]/g, "$& "));
  const bar = document.createElement("div");
  const input = document.createElement("input");
  const count = document.createElement("output");
  bar.className = "filter";
  input.type = "search";
  input.placeholder = "Filter rows";
  input.setAttribute("aria-label", "Filter rows");
  input.addEventListener("input", () => {
    const words = fold(input.value).replace(/[=(]/g, "$& ").split(/\s+/).filter(Boolean)
      .map((word) => (/^\d/.test(word) ? " " + word : word));
    rows.forEach((row, i) => { row.hidden = !words.every((word) => texts[i].includes(word)); });
    count.value = words.length ? `${rows.filter((row) => !row.hidden).length} of ${rows.length} rows` : "";
  });
  bar.append(input, count);
  table.parentElement.before(bar);
}

for (const table of document.querySelectorAll(".table table")) {
  const rows = [...table.tBodies[0].rows];
  if (rows.length > 1) addSorting(table, rows);
  if (rows.length > 5) addFilter(table, rows);
}

// Paper cannot be clicked, so everything folded is opened for it.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  folded.forEach((details) => { details.open = true; });
  addEventListener("afterprint", () => folded.forEach((details) => { details.open = false; }), { once: true });
});
