// A browser ends a line at any hyphen, and never at a slash. File names, flags and case names
// want the opposite, so each is put in a box that breaks only if it is wider than a line.
const unbroken = (...parts) => {
  const box = element("span", { className: "name" });
  box.append(...parts);
  return box;
};

function nameOf(word) {
  const parts = word.split(/(?<=\/)/);
  if (parts.length === 1) return unbroken(word);
  return unbroken(...parts.flatMap((part) => [part.includes("-") ? unbroken(part) : part, element("wbr")]));
}

const isName = (word) => /[\w-]-\w|^-\w/.test(word) || word.length > 12 && word.includes("/");

function keepNamesWhole() {
  const walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT, (node) => {
    if (node.nodeType === Node.TEXT_NODE) return /[-/]/.test(node.data) ? NodeFilter.FILTER_ACCEPT : NodeFilter.FILTER_REJECT;
    return node.matches("svg, nav") ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_SKIP;
  });
  const texts = [];
  while (walker.nextNode()) texts.push(walker.currentNode);
  for (const text of texts) {
    const words = text.data.split(/(\s+)/), parent = text.parentElement;
    if (!words.some(isName)) continue;
    text.replaceWith(...words.map((word) => (isName(word) ? nameOf(word) : word)));
    parent.normalize();
  }
}

keepNamesWhole();
