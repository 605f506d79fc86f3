const form = document.querySelector("form");
const main = document.querySelector("main");
const { search, file, type, reason, oversized, tiny, count } = form.elements;
const MOST_HIGHLIGHTS = 2000;
const plain = (text) => text.toLowerCase().replace(/\s+/g, " ");
const documents = [...main.children].map((article) => {
  const heading = article.firstElementChild;
  const rows = [...article.querySelectorAll(".row")].map((row) => {
    const parts = [heading, ...row.querySelectorAll(".crumbs, .anchor, .source > :not(.why), .embedded")];
    return { row, parts, text: plain(parts.map((part) => part.textContent).join("\0")) };
  });
  return { article, name: heading.textContent, rows };
});

// Each word is looked for alone, unless quotation marks make a phrase.
const termsOf = (query) => [...plain(query).matchAll(/"([^"]+)"?|[^ "]\S*/g)].map(([word, phrase]) => phrase ?? word);

function passes({ classList, dataset }) {
  const sizes = [oversized, tiny].filter((box) => box.checked);
  return (
    (!type.value || classList.contains(type.value)) &&
    (!reason.value || dataset.reasons.split(" ").includes(reason.value)) &&
    (!sizes.length || sizes.some((box) => classList.contains(box.name)))
  );
}

// Ranges paint the matches without touching the page's nodes, so text never becomes markup.
function highlight(rows, terms) {
  if (!CSS.highlights) return;
  const marks = new Highlight();
  CSS.highlights.set("found", marks);
  if (!terms.length) return;
  const literal = (term) => term.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll(" ", "\\s+");
  const pattern = new RegExp(terms.toSorted((a, b) => b.length - a.length).map(literal).join("|"), "gi");
  for (const { firstChild: node } of new Set(rows.flatMap(({ parts }) => parts))) {
    for (const { 0: found, index } of node?.data.matchAll(pattern) ?? []) {
      if (marks.size >= MOST_HIGHLIGHTS) return;
      const range = { startContainer: node, startOffset: index, endContainer: node, endOffset: index + found.length };
      marks.add(new StaticRange(range));
    }
  }
}

function filter() {
  const terms = termsOf(search.value);
  const shown = [];
  file.replaceChildren();
  for (const { article, name, rows } of documents) {
    const before = shown.length;
    for (const entry of rows) {
      const matches = passes(entry.row) && terms.every((term) => entry.text.includes(term));
      entry.row.classList.toggle("out", !matches);
      if (matches) shown.push(entry);
    }
    const found = shown.length - before;
    // A file without matches is listed only while a link has led to it.
    const option = new Option(`${name} (${found < rows.length ? `${found} of ` : ""}${rows.length})`, article.id);
    option.hidden = option.disabled = article.classList.toggle("out", !found);
    file.append(option);
  }
  const isAll = !main.querySelector(".out");
  count.value = isAll ? "" : shown.length ? `${shown.length} shown` : "Nothing matches";
  main.classList.remove("following");
  highlight(shown, terms);
}

// Unlike scrollIntoView, this leaves alone a notebook that holds the page.
const gapToBar = (element) => element.getBoundingClientRect().top - form.offsetHeight;
const firstInView = (elements) =>
  [...elements].find((element) => element.getBoundingClientRect().bottom > form.offsetHeight + 1);

function nameCurrentFile() {
  file.value = firstInView(main.children)?.id ?? "";
}

form.addEventListener("input", ({ target }) => {
  if (target === file) return scrollBy(0, gapToBar(document.getElementById(file.value)));
  filter();
  scrollBy(0, Math.min(gapToBar(main), 0));
  nameCurrentFile();
});
form.addEventListener("submit", (event) => event.preventDefault());
addEventListener("scroll", nameCurrentFile);

// The styles show a link's target while `following` is set. Back and Forward are links too.
main.addEventListener("click", ({ target }) => target.hash && main.classList.add("following"));
addEventListener("hashchange", () => {
  main.classList.add("following");
  nameCurrentFile();
});

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "/" && target !== search && !event.metaKey) {
    event.preventDefault();
    search.focus({ preventScroll: true });
    search.select();
  } else if (key === "Enter" ? target === search && !event.isComposing : key === "Tab" && target === tiny && !event.shiftKey) {
    // Leave the bar for the chunk in view. The browser would go back to the page's first link.
    const row = firstInView(firstInView(main.children)?.querySelectorAll(".row") ?? []);
    if (!row) return;
    event.preventDefault();
    row.tabIndex = -1;
    row.focus({ preventScroll: true });
  }
});

new ResizeObserver(() => document.documentElement.style.setProperty("--bar", `${form.offsetHeight}px`)).observe(form);
form.hidden = false;
filter();
