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
