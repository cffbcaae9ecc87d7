// A spreadsheet must not take text for a formula, at a field's start or after a semicolon.
// A change such as +3.5% is a number to it.
function csvField(text) {
  if (/^[+-]?[\d.]+(e[+-]?\d+)?%?$/.test(text)) return text;
  return '"' + text.replace(/(^|;)([ "]*[=+\-@＝＋－＠])/g, "$1'$2").replaceAll('"', '""') + '"';
}

// Each unit that a cell may be shown in, with its size in the smallest of its kind.
const baseUnits = new Map([
  [1000, "ns", "µs", "ms", "s"], [1024, "B", "KiB", "MiB", "GiB"], [1000, "B/s", "kB/s", "MB/s", "GB/s", "TB/s"],
].flatMap(([step, ...names]) => names.map((name, i) => [name, { size: step ** i, base: names[0] }])));

// "10.5 ms" gives ["10500000", "ns"]. Text that is not a number with a unit stays as it is.
function quantityOf(text) {
  const [, number, unit] = text.match(/^([+-]?\d+(?:\.\d+)?)(?: (?=\p{L})|(?=×))(\S+)$/u) ?? [];
  if (!unit) return [text, ""];
  const { size, base } = baseUnits.get(unit) ?? { size: 1, base: unit };
  return [String(Number((number * size).toPrecision(12))), base];
}

// The fields of one column: first those of its header, and then those of each cell.
// Quantities become plain numbers, with their unit in the header, or beside them where it varies.
function fieldsOf(header, cells) {
  if (header.dataset.csv) {
    const names = header.dataset.csv.split("\t");
    return [names, ...cells.map((cell) => {
      const fields = (cell.dataset.csv ?? cell.dataset.v)?.split("\t") ?? textsOf(cell);
      return names.map((_, n) => fields[n] ?? "");
    })];
  }
  const name = header.textContent, texts = cells.map((cell) => textsOf(cell)[0]);
  const values = texts.map((text) => (header.matches(".n, .x") ? quantityOf(text) : [text, ""]));
  const units = [...new Set(values.filter(([number]) => number).map(([, unit]) => unit))];
  if (units.length > 1) return [[name, name + " unit"], ...values];
  return [[units[0] ? `${name} (${units[0]})` : name], ...values.map(([number]) => [number])];
}

// Each line carries the caption, which says where the numbers come from.
function csvOf(table, caption) {
  const rows = [...table.tBodies[0].rows].filter((row) => !row.hidden);
  const columns = [...table.tHead.rows[0].cells].map((header, i) => fieldsOf(header, rows.map((row) => row.cells[i])));
  if (caption) columns.push([["table"], ...rows.map(() => [caption])]);
  return columns[0].map((_, line) => columns.flatMap((column) => column[line]).map(csvField).join(",") + "\r\n").join("");
}

const fileNames = new Set();

// A table's file is named after its id, or else after what heads it, and no two share a name.
function fileNameOf(figure, caption) {
  const holder = figure.closest(".answer") ?? figure.closest("section, details");
  const words = figure.id || [holder && headingOf(holder), caption].map((text) => text?.slice(0, 40)).join(" ");
  const stem = words.toLowerCase().match(/[a-z0-9]+/g)?.join("-") ?? "table";
  let name = stem;
  for (let n = 2; fileNames.has(name); n++) name = `${stem}-${n}`;
  fileNames.add(name);
  return name + ".csv";
}

function downloadButton(figure, caption) {
  const name = fileNameOf(figure, caption);
  const onclick = () => {
    // The mark at the start tells Excel that the file is UTF-8.
    const href = URL.createObjectURL(new Blob(["\ufeff", csvOf(figure.querySelector("table"), caption)], { type: "text/csv" }));
    element("a", { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  };
  return element("button", { className: "csv", textContent: "CSV", title: `Download the rows shown as ${name}`, onclick });
}
