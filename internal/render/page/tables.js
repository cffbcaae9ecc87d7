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

function addTools(figure, table) {
  const caption = figure.querySelector("figcaption") ?? table.parentElement.insertBefore(element("figcaption", { innerHTML: "<span></span>" }), table);
  const links = caption.querySelector(".links") ?? caption.appendChild(element("span", { className: "links" }));
  if (table.querySelector("th.x")) {
    figure.classList.add("brief");
    const more = links.appendChild(element("button", { className: "more", textContent: "More columns" }));
    more.onclick = () => { more.textContent = figure.classList.toggle("brief") ? "More columns" : "Fewer columns"; };
  }
  links.append(downloadButton(figure, caption.firstChild.textContent));
}

for (const figure of document.querySelectorAll(".table")) {
  const table = figure.querySelector("table"), rows = [...table.tBodies[0].rows];
  if (rows.length > 1 && table.querySelector("[data-v]") || rows.length > 5) addSorting(table, rows);
  if (!figure.closest(".answer[id]")) addTools(figure, table);
}
