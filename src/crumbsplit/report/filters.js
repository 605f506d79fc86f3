const form = document.querySelector("form");
const main = document.querySelector("main");
const { search, file, type, reason, oversized, tiny, count } = form.elements;
const MOST_HIGHLIGHTS = 2000;
const LEAST_SHARE = 0.5; // of the best score, for a chunk to be shown
const SHORTEST_STEM = 4; // a shorter term must be a whole word
const LETTER = "[\\p{L}\\p{M}\\p{N}]";
// No space marks where a word ends in these scripts, so each character is taken as one.
const UNSPACED = "[\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}]";
const SPACED = `(?:(?!${UNSPACED})${LETTER})`;
const WORD = new RegExp(`${UNSPACED}|${SPACED}+`, "gu");
// These are rare in a manual, and would lead every question to its FAQ.
const ASKING = new Set("a an are can do does how i is it me my of should the to what when where which who why".split(" "));

const wordsOf = (text) => text.toLowerCase().match(WORD) ?? [];
const spaced = (parts) => ` ${parts.map((part) => wordsOf(part?.textContent ?? part ?? "").join(" ")).join(" | ")} `;
const documents = [...main.children].map((article) => {
  const heading = article.firstElementChild;
  const rows = [...article.querySelectorAll(".row")].map((row) => {
    const headings = [heading, ...row.querySelectorAll(".crumbs, .anchor")];
    const body = [...row.querySelectorAll(".source > :not(.why, del), .embedded")];
    const title = spaced([row.querySelector(".crumbs")?.textContent.split(" › ").pop()]);
    return { row, parts: [...headings, ...body], title, path: spaced(headings), text: spaced(body), score: 0 };
  });
  return { article, name: heading.textContent, rows };
});
const entries = documents.flatMap(({ rows }) => rows);

// A term is a word's start, or a phrase in quotation marks. One that ends in a space is whole.
function termsOf(query) {
  const pieces = query.split(/["“”„«»]/);
  const phrases = pieces.filter((_, at) => at % 2).map((piece) => wordsOf(piece).join(" "));
  const words = wordsOf(pieces.filter((_, at) => at % 2 === 0).join(" "));
  const telling = words.filter((word) => !ASKING.has(word));
  const stem = (word) => (word.length < SHORTEST_STEM ? `${word} ` : word.replace(/(?<=.{4})(?:ing|ed|e?s)$/, ""));
  const stems = (telling.length || phrases.length ? telling : words).map(stem);
  return { phrases: phrases.filter(Boolean).map((phrase) => `${phrase} `), stems: [...new Set(stems)] };
}

// A chunk needs every phrase. Rare terms weigh most, and weigh more in its headings.
function rank({ phrases, stems }) {
  const terms = [...phrases, ...stems];
  for (const entry of entries) entry.score = terms.length ? 0 : 1;
  for (const term of terms) {
    const weights = entries.map(({ title, path, text }) => {
      const times = text.split(` ${term}`, 5).length - 1;
      return title.includes(` ${term}`) ? 2 : path.includes(` ${term}`) ? 1.5 : times && 1 + (times - 1) / 10;
    });
    const rarity = Math.log((entries.length + 1) / (weights.filter(Boolean).length + 0.5));
    weights.forEach((weight, at) => (entries[at].score += weight || !phrases.includes(term) ? weight * rarity : -Infinity));
  }
  return terms;
}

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
  const gap = `(?:(?!${LETTER})[^])*`;
  const shape = (term) => term.trim().replaceAll(" ", gap) + (term.endsWith(" ") ? "" : `${SPACED}*`);
  const edge = `(?:(?<!${SPACED})|(?!${SPACED}))`; // not inside a word
  const pattern = new RegExp(`${edge}(?:${terms.toSorted((a, b) => b.length - a.length).map(shape).join("|")})${edge}`, "giu");
  for (const { firstChild: node } of new Set(rows.flatMap(({ parts }) => parts))) {
    for (const { 0: found, index } of node?.data.matchAll(pattern) ?? []) {
      if (marks.size >= MOST_HIGHLIGHTS) return;
      const range = { startContainer: node, startOffset: index, endContainer: node, endOffset: index + found.length };
      marks.add(new StaticRange(range));
    }
  }
}

function arrange(parent, elements) {
  const now = [...parent.children].slice(-elements.length);
  if (elements.some((element, at) => element !== now[at])) parent.append(...elements);
}

function filter() {
  const terms = rank(termsOf(search.value));
  const passing = entries.filter(({ row, score }) => score > 0 && passes(row));
  const best = passing.reduce((most, { score }) => Math.max(most, score), 0);
  const shown = new Set(passing.filter(({ score }) => score >= best * LEAST_SHARE));
  const scoreOf = (entry) => (terms.length && shown.has(entry) ? entry.score : 0);
  const ranked = documents.map((one) => ({ ...one, rows: one.rows.toSorted((a, b) => scoreOf(b) - scoreOf(a)) }));
  ranked.sort((a, b) => scoreOf(b.rows[0]) - scoreOf(a.rows[0]));
  file.replaceChildren();
  for (const { article, name, rows } of ranked) {
    const found = rows.filter((entry) => !entry.row.classList.toggle("out", !shown.has(entry))).length;
    arrange(article, rows.map(({ row }) => row));
    const dropped = article.querySelectorAll(".dropped").length;
    const chunks = article.querySelectorAll(".crumbs").length - dropped;
    const all = `${chunks} chunk${chunks === 1 ? "" : "s"}${dropped ? `, ${dropped} dropped` : ""}`;
    // A file without matches is listed only while a link has led to it.
    const option = new Option(`${name} (${found < rows.length ? `${found} shown of ` : ""}${all})`, article.id);
    option.hidden = option.disabled = article.classList.toggle("out", !found);
    file.append(option);
  }
  arrange(main, ranked.map(({ article }) => article));
  count.value = shown.size === entries.length ? "" : shown.size ? `${shown.size} shown` : "Nothing matches";
  main.classList.remove("following");
  highlight(ranked.flatMap(({ rows }) => rows.filter((entry) => shown.has(entry))), terms);
}

// Unlike scrollIntoView, this leaves alone a notebook that holds the page.
const gapToBar = (element) => element.getBoundingClientRect().top - form.offsetHeight;
const firstInView = (elements) =>
  [...elements].find((element) => element.getBoundingClientRect().bottom > form.offsetHeight + 1);

function nameCurrentFile() {
  file.value = firstInView(main.children)?.id ?? "";
}

const rowInView = () => firstInView(firstInView(main.children)?.querySelectorAll(".row") ?? []);

// The chunk that the reader is on. It is held while a search is deleted letter by letter.
let held = null;
form.addEventListener("input", ({ target, inputType }) => {
  if (target === file) return scrollBy(0, gapToBar(document.getElementById(file.value)));
  const row = rowInView();
  if (held?.scrollY !== scrollY || (row && target !== search)) held = row && { row, gap: gapToBar(row) };
  filter();
  const isNewSearch = target === search && search.value && !inputType?.startsWith("delete");
  if (isNewSearch) held = null;
  if (held && !held.row.matches(".out")) scrollBy(0, gapToBar(held.row) - held.gap);
  else scrollBy(0, Math.min(gapToBar(main), 0));
  if (held) held.scrollY = scrollY;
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
  if (key === "/" && target !== search && target !== file && !event.metaKey) {
    event.preventDefault();
    search.focus({ preventScroll: true });
    search.select();
  } else if (key === "Enter" ? target === search && !event.isComposing : key === "Tab" && target === tiny && !event.shiftKey) {
    // Leave the bar for the chunk in view. The browser would go back to the page's first link.
    const row = rowInView();
    if (!row) return;
    event.preventDefault();
    row.tabIndex = -1;
    row.focus({ preventScroll: true });
  }
});

new ResizeObserver(() => document.documentElement.style.setProperty("--bar", `${form.offsetHeight}px`)).observe(form);
form.hidden = false;
filter();
