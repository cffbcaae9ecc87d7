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
    const button = element("button", { type: "button" });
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

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

// The text of a cell, and of the small print under it.
function textsOf(cell) {
  const detail = cell.querySelector("small")?.textContent ?? "";
  return [cell.textContent.slice(0, cell.textContent.length - detail.length), detail];
}

// A spreadsheet must not take text for a formula, at a field's start or after a semicolon.
// A change such as +3.5% is a number to it.
function csvField(text) {
  if (/^[+-]?[\d.]+(e[+-]?\d+)?%?$/.test(text)) return text;
  return '"' + text.replace(/(^|;)([ "]*[=+\-@＝＋－＠])/g, "$1'$2").replaceAll('"', '""') + '"';
}

// Each line carries the caption, which says where the numbers come from.
function csvOf(table, caption) {
  const headers = [...table.tHead.rows[0].cells];
  const names = headers.map((header) => header.dataset.csv?.split("\t") ?? [header.textContent]);
  const lines = [...table.tBodies[0].rows].filter((row) => !row.hidden).map((row) => [...row.cells].flatMap((cell, i) => {
    const data = headers[i].dataset.csv && (cell.dataset.csv ?? cell.dataset.v);
    const fields = data ? data.split("\t") : textsOf(cell);
    return names[i].map((_, n) => fields[n] ?? "");
  }).concat(caption || []));
  return [names.flat().concat(caption ? "table" : []), ...lines].map((line) => line.map(csvField).join(",") + "\r\n").join("");
}

function addTools(figure, table) {
  const caption = figure.querySelector("figcaption") ?? table.parentElement.insertBefore(element("figcaption", { innerHTML: "<span></span>" }), table);
  const links = caption.querySelector(".links") ?? caption.appendChild(element("span", { className: "links" }));
  const title = caption.firstChild.textContent;
  if (table.querySelector("th.x")) {
    figure.classList.add("brief");
    const more = links.appendChild(element("button", { className: "more", textContent: "More" }));
    more.onclick = () => { more.textContent = figure.classList.toggle("brief") ? "More" : "Less"; };
  }
  links.appendChild(element("button", { className: "csv", textContent: "CSV", title: "Download the rows shown" })).onclick = () => {
    const name = (figure.id || title || document.title).toLowerCase().replace(/[^a-z0-9]+/g, "-").slice(0, 60).replace(/^-|-$/g, "");
    // The mark at the start tells Excel that the file is UTF-8.
    const href = URL.createObjectURL(new Blob(["\ufeff", csvOf(table, title)], { type: "text/csv" }));
    element("a", { href, download: name + ".csv" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  };
}

for (const figure of document.querySelectorAll(".table")) {
  const table = figure.querySelector("table"), rows = [...table.tBodies[0].rows];
  if (rows.length > 1 && table.querySelector("[data-v]") || rows.length > 5) addSorting(table, rows);
  if (!figure.closest(".answer[id]")) addTools(figure, table);
}

// A name breaks after its slashes, where it can.
for (const holder of document.querySelectorAll("td.long:not(:has(a)), td.long a, td small")) {
  const text = holder.firstChild;
  if (text?.nodeType === Node.TEXT_NODE) text.replaceWith(...text.data.split(/(?<=\/)/).flatMap((part) => [part, element("wbr")]));
}

// "us" finds "µs", and "64 KiB" and "64 KB" find "64KiB".
function plain(text) {
  return text.toLowerCase().replace(/[µμ]/g, "u").replace(/(\d) ?([kmg])i?b\b/g, "$1$2ib").replace(/(\d) (?=b\b|[num]?s\b)/g, "$1");
}

// A number is found only from its start, so that "4 KiB" finds "size=4KiB" and not "64 KiB".
function spaced(text) {
  return text.replace(/[=(/]/g, "$& ").replace(/^\d/, " $&");
}

const fold = (text) => spaced(plain(text));

// What can be found: each row, with the caption and headings above it, each plot, and each answer.
let findable;
function findables() {
  const above = (node) => (node ? above(node.parentElement) + " " +
    (node.matches("section, details") && node.querySelector(":scope > h2, :scope > summary")?.firstChild?.textContent || "") : "");
  const found = [];
  for (const box of document.querySelectorAll(".table:not(.answer *), .plot, .answer, pre:not(.answer *)")) {
    if (box.matches(".table")) {
      const context = above(box) + " " + box.querySelector("figcaption span").textContent;
      for (const row of box.querySelectorAll("tbody tr")) found.push({ box, row, text: fold([context, ...[...row.cells].flatMap(textsOf)].join(" ")) });
    } else {
      // A long text holds almost any few words, so an answer with an id is found by its headings.
      const parts = box.matches(".plot, .answer[id]") ? [...box.querySelectorAll("h3, .headline, .plot svg")] : [box];
      const texts = parts.map((part) => part.getAttribute("aria-label") ?? part.textContent);
      found.push({ box, text: fold([above(box), box.matches(".answer") ? box.id : "", ...texts].join(" ")) });
    }
  }
  return found;
}

const bar = document.querySelector("nav") ?? element("nav");
const query = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search the tables, plots and answers" });
const tally = element("output");
let unfolded = [];

// A search leaves what holds every word typed.
function search() {
  const words = plain(query.value).split(/\s+/).filter(Boolean).map(spaced);
  for (const node of document.querySelectorAll(".around, .found")) node.classList.remove("around", "found");
  for (const details of unfolded.splice(0)) details.open = false;
  const counts = { row: 0, plot: 0, answer: 0, finding: 0, list: 0 };
  for (const { box, row, text } of findable ??= findables()) {
    const holds = words.every((word) => text.includes(word));
    if (row) row.hidden = !holds;
    if (!holds || !words.length) continue;
    counts[row ? "row" : box.matches(".answer[id]") ? "answer" : box.matches(".answer") ? "finding" : box.matches("pre") ? "list" : "plot"]++;
    box.classList.add("found");
    for (let node = box.parentElement; !node.matches("main, .around"); node = node.parentElement) {
      node.classList.add("around");
      if (node.matches("details:not([open])")) unfolded.push(Object.assign(node, { open: true }));
    }
  }
  document.body.classList.toggle("searching", words.length > 0);
  const found = Object.entries(counts).filter(([, n]) => n).map(([what, n]) => `${n} ${what}${n > 1 ? "s" : ""}`);
  tally.value = words.length ? found.join(", ") || "Nothing found" : "";
}

if (bar.isConnected || document.querySelectorAll("tbody tr").length > 5) {
  if (!bar.isConnected) (document.querySelector("h1 + .lede") ?? document.querySelector("h1"))?.after(bar);
  bar.prepend(query, tally);
}

// Clearing a search returns to where it began.
let before = 0;
query.addEventListener("input", () => {
  if (!document.body.matches(".searching")) before = scrollY;
  search();
  scrollTo(0, document.body.matches(".searching") ? 0 : before);
});

// Not every browser unfolds what a link leads into.
function unfold(hash) {
  for (let node = document.getElementById(hash.slice(1))?.closest("details"); node; node = node.parentElement.closest("details")) node.open = true;
}

// Following a link ends a search, and Back takes it up again.
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  history.replaceState({ query: query.value, top: scrollY }, "");
  if (link.hash === location.hash) history.pushState(null, ""); // the browser would add no step to go back from
  if (query.value) {
    query.value = "";
    search();
  }
  unfold(link.hash);
});
addEventListener("popstate", ({ state }) => {
  if ((state?.query ?? "") !== query.value) {
    query.value = state?.query ?? "";
    search();
  }
  // The browser's own position may be that of an anchor, or from after a search had ended.
  if (state) requestAnimationFrame(() => scrollTo(0, state.top));
});
unfold(location.hash);

// Paper cannot be clicked, so everything folded is opened for it.
addEventListener("beforeprint", () => {
  const folded = document.querySelectorAll("details:not([open])");
  folded.forEach((details) => { details.open = true; });
  addEventListener("afterprint", () => folded.forEach((details) => { details.open = false; }), { once: true });
});
