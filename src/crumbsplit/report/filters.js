const form = document.querySelector("form");
const { search, type, reason, oversized, tiny, count } = form.elements;
const MOST_HIGHLIGHTS = 2000;
const plain = (text) => text.toLowerCase().replace(/\s+/g, " ");
const documents = [...document.querySelectorAll("article")].map((article) => ({
  article,
  rows: [...article.querySelectorAll(".row")].map((row) => {
    const parts = [...row.querySelectorAll(".crumbs, .anchor, .source > :not(.why), .embedded")];
    const text = [article.firstElementChild, ...parts].map((part) => part.textContent).join("\0");
    return { row, parts, text: plain(text) };
  }),
}));

const passes = ({ classList, dataset }) =>
  (!type.value || classList.contains(type.value)) &&
  (!reason.value || dataset.reasons.split(" ").includes(reason.value)) &&
  [oversized, tiny].every((box) => !box.checked || classList.contains(box.name));

// Ranges paint the matches without touching the page's nodes, so text never becomes markup.
function highlight(rows, wanted) {
  if (!CSS.highlights) return;
  const marks = new Highlight();
  CSS.highlights.set("found", marks);
  if (!wanted) return;
  const pattern = new RegExp(wanted.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replaceAll(" ", "\\s+"), "gi");
  for (const { firstChild: node } of rows.flatMap(({ parts }) => parts)) {
    for (const { 0: found, index } of node?.data.matchAll(pattern) ?? []) {
      if (marks.size >= MOST_HIGHLIGHTS) return;
      const range = { startContainer: node, startOffset: index, endContainer: node, endOffset: index + found.length };
      marks.add(new StaticRange(range));
    }
  }
}

function update() {
  const wanted = plain(search.value).trim();
  for (const { article, rows } of documents) {
    for (const { row, text } of rows) row.hidden = !(passes(row) && text.includes(wanted));
    article.hidden = rows.every(({ row }) => row.hidden);
  }
  const rows = documents.flatMap(({ rows }) => rows);
  const shown = rows.filter(({ row }) => !row.hidden);
  count.value = shown.length === rows.length ? "" : shown.length ? `${shown.length} shown` : "Nothing matches";
  highlight(shown, wanted);
}

form.addEventListener("input", update);
form.addEventListener("submit", (event) => event.preventDefault());
// A link may lead to a chunk that the filters hide.
document.addEventListener("click", ({ target }) => {
  if (target.hash && document.querySelector(target.hash).closest("[hidden]")) {
    form.reset();
    update();
  }
});
form.hidden = false;
update();
