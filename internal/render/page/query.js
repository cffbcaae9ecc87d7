// What a search takes for the same thing. The last of each copy's spellings is that of the cases' names.
const synonyms = [
  "h2d|htod|host[ -]?(?:to|->|→)[ -]?(?:device|gpu)|cudamemcpyhosttodevice|uploads?|from=(?:pageable|pinned)",
  "d2h|dtoh|(?:device|gpu)[ -]?(?:to|->|→)[ -]?host|cudamemcpydevicetohost|downloads?|read(?:ing)?[ -]?back|to=(?:pageable|pinned)",
  "d2d|dtod|device[ -]?(?:to|->|→)[ -]?device|cudamemcpydevicetodevice|from=buffer/to=(?:buffer|constant)",
  "p2p|peer(?:[ -]to[ -]peer)?",
  "pinned|page[ -]?locked|cudamallochost|cudahostalloc",
  "pageable|unpinned",
  "param(?:eter)?s?|\\barg(?:ument)?s?\\b",
  "async(?:hronous)?",
  "(?<!a)sync(?:hronous)?",
  "broadcast|multi[ -]?(?:gpu|device)",
  "cold[ -]?start|start[ -]?up",
  "warm[ -]?up",
  "throughput|bandwidth",
  "constant|cmem",
  "global|gmem",
  "shared|smem",
  "multiprocessors?|\\bsms?\\b",
];

const size = /(?<![\w.])(\d+(?:\.\d+)?)[ -]?(?:([kmg])(?:i?b?|(?:ilo|ega|iga|ibi|ebi)?bytes?)|b(?:ytes?)?)\b/g;
const time = /(\d) ?(?:(n)anoseconds?|(m)illiseconds?|([num]?)s(?:ecs?|econds?)?)\b/g;

// One spelling for each quantity: "64 KiB", "64k" and "65,536 bytes" are "65536b", and "2 µs" is "2us".
function respelled(text) {
  return text.replace(/(?<=\d),(?=\d{3}\b)/g, "").replace(/[µμ]|micro(?=sec)/g, "u").replace(time, "$1$2$3$4s")
    .replace(size, (_, number, prefix) => Math.round(number * 1024 ** (prefix ? "kmg".indexOf(prefix) + 1 : 0)) + "b");
}

// A text is searched as it is written and as it is respelled, so both "64" and "65536" find "64 KiB".
function searchable(text) {
  const written = text.toLowerCase();
  return written + "\n" + respelled(written);
}

function patternOf(word) {
  let pattern = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  // A number is found whole: "4" finds "size=4B", and neither "64" nor "4096".
  if (/^\d/.test(word)) pattern = "(?<!\\d|\\d\\.)" + pattern;
  if (/(^|=)\d+$/.test(word)) pattern += "(?!\\d)";
  // A word finds its singular too.
  return /^[a-z]{4,}s$/.test(word) ? pattern.replace(/ies$/, "(?:y|ie)s").slice(0, -1) : pattern;
}

// The patterns that a text must all match to be found by what was typed.
function patternsOf(typed) {
  const patterns = [];
  let rest = " " + respelled(typed.toLowerCase()).replace(/["“”]|[?,;](?=\s|$)/g, " ").replace(/\s+/g, " ") + " ";
  for (const spellings of synonyms) {
    // A part of a case's name, such as from=pinned, means only itself.
    rest = rest.replace(new RegExp(`(?<= )(?!\\S*=)(?:${spellings})(?= )`, "g"), () => {
      patterns.push(spellings);
      return "";
    });
  }
  return [...patterns, ...rest.split(" ").filter(Boolean).map(patternOf)].map((pattern) => new RegExp(pattern));
}
