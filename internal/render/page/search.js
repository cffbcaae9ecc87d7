// The words of a passage. Those of a plot are its title and its labels, without the numbers on its axes.
function wordsOf(passage) {
  if (passage.matches("tr")) return [passage.closest(".table").querySelector("figcaption span")?.textContent, ...[...passage.cells].flatMap(textsOf)];
  if (passage.matches("svg")) return [passage.ariaLabel, ...[...passage.querySelectorAll("text.t")].map((text) => text.textContent)];
  if (passage.matches("dl > div")) return [...passage.children].map((child) => child.textContent);
  return [passage.textContent];
}

const headingsAbove = (node) => (node ? [...headingsAbove(node.parentElement), headingOf(node), node.matches(".answer") ? node.id : ""] : []);

// Each passage is searched by itself, under its headings, since a whole answer holds almost any few words.
// Its box is what is shown if it is found: the whole card, plot or table that it is in.
let passages;
function readPassages() {
  return [...document.querySelectorAll(":is(tbody tr, svg, p, li, pre, dl > div, .answer h3):not(header *)")].map((node) => {
    const box = node.closest(".answer") ?? node.closest(".table, .plot") ?? node;
    return { node, box, text: searchable([...headingsAbove(node), ...wordsOf(node)].join(" ")) };
  });
}

const bar = document.querySelector("nav") ?? element("nav");
const query = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search this page" });
const tally = element("output");
let unfolded = [];

function reveal({ node, box }) {
  box.classList.add("found");
  for (let outer = box.parentElement; !outer.matches("main, .around"); outer = outer.parentElement) outer.classList.add("around");
  for (let fold = node.closest("details:not([open])"); fold; fold = fold.closest("details:not([open])")) {
    fold.open = true;
    unfolded.push(fold);
  }
}

// What the tally counts, in its order.
const kinds = { answer: ".answer[id]", finding: ".answer:not([id])", row: "tr", plot: ".plot", note: "p, li, pre, dl > div" };

function tallyOf(found) {
  const counts = Object.entries(kinds).map(([kind, selector]) => [kind, found.filter((node) => node.matches(selector)).length]);
  return counts.filter(([, n]) => n).map(([kind, n]) => `${n} ${kind}${n > 1 ? "s" : ""}`).join(", ") || "Nothing found";
}

// A search leaves what holds every word typed.
function search() {
  const patterns = patternsOf(query.value), searching = patterns.length > 0;
  for (const node of document.querySelectorAll(".around, .found")) node.classList.remove("around", "found");
  for (const fold of unfolded.splice(0)) fold.open = false;
  const found = new Set();
  for (const passage of passages ??= readPassages()) {
    const holds = patterns.every((pattern) => pattern.test(passage.text));
    const isRow = passage.box.matches(".table");
    if (isRow) passage.node.hidden = !holds;
    if (!holds || !searching) continue;
    // A card that is found by its own heading keeps its folds shut.
    const byHeading = found.has(passage.box) && patterns.every((pattern) => pattern.test(searchable(headingsAbove(passage.box).join(" "))));
    if (!byHeading) reveal(passage);
    found.add(isRow ? passage.node : passage.box);
  }
  document.body.classList.toggle("searching", searching);
  tally.value = searching ? tallyOf([...found]) : "";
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
