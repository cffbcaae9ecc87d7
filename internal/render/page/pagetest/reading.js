function* shownTexts() {
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    if (walker.currentNode.parentElement.checkVisibility()) yield walker.currentNode;
  }
}

function smallText() {
  const examples = new Map();
  for (const text of shownTexts()) {
    if (!text.data.trim()) continue;
    const svg = text.parentElement.closest("svg");
    const scale = svg ? svg.getBoundingClientRect().width / svg.viewBox.baseVal.width : 1;
    const size = (parseFloat(getComputedStyle(text.parentElement).fontSize) * scale).toFixed(1);
    if (size < 12) examples.set(size, text.data);
  }
  return [...examples].map(([size, text]) => `${size} px: ${text}`);
}

// The width of a line in a block: that of the whole table, for a cell beside others.
function roomIn(block) {
  const box = getComputedStyle(block).display === "table-cell" ? block.closest("table") : block;
  const style = getComputedStyle(box);
  return Math.min(box.clientWidth - parseFloat(style.paddingLeft) - parseFloat(style.paddingRight), 260);
}

function brokenNames() {
  const broken = [], range = document.createRange();
  for (const text of shownTexts()) {
    const block = text.parentElement.closest("p, li, dd, dt, td, th, pre, summary, figcaption, h1, h2, h3");
    if (!block) continue;
    for (const word of text.data.matchAll(/[^\s/]*\w[-.=_]\w[^\s/]*|--\w[^\s/]*/g)) {
      range.setStart(text, word.index);
      range.setEnd(text, word.index + word[0].length);
      const boxes = [...range.getClientRects()].filter((box) => box.width > 0);
      const width = boxes.reduce((sum, box) => sum + box.width, 0);
      if (boxes.some((box) => box.top !== boxes[0].top) && width < roomIn(block) - 10) broken.push(word[0]);
    }
  }
  return broken;
}

function ambiguousLinks() {
  const byWords = Map.groupBy(document.querySelectorAll("a[href^='#']"), (link) => link.textContent);
  return [...byWords].filter(([, links]) => links.some((link) => link.hash !== links[0].hash)).map(([words]) => words);
}

// Each button makes a blob and clicks a link to it, which is where the file is taken.
function downloads() {
  const { createObjectURL } = URL, files = [];
  let blob;
  URL.createObjectURL = (made) => createObjectURL(blob = made);
  HTMLAnchorElement.prototype.click = function () {
    files.push(blob.text().then((text) => ({ name: this.download, text })));
  };
  document.querySelectorAll("button.csv").forEach((button) => button.click());
  URL.createObjectURL = createObjectURL;
  delete HTMLAnchorElement.prototype.click;
  return Promise.all(files);
}
