const form = document.querySelector("form");
const main = document.querySelector("main");
const { search, file, type, reason, oversized, tiny, count } = form.elements;
const MOST_HIGHLIGHTS = 2000;
const LEAST_SHARE = 0.5; // of the best score, for a chunk to be shown
const SHORTEST_STEM = 4; // a shorter term must be a whole word
const SCROLL_PAUSE_MS = 200; // browsers limit how often the history may be written
const LETTER = "[\\p{L}\\p{M}\\p{N}]";
// No space marks where a word ends in these scripts, so each character is taken as one.
const UNSPACED = "[\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}]";
const SPACED = `(?:(?!${UNSPACED})${LETTER})`;
const WORD = new RegExp(`${UNSPACED}|${SPACED}+`, "gu");
// A name from code, such as ETCD_NAME, --data-dir or os.path.
const IDENTIFIER = new RegExp(`${SPACED}*(?:[-_.:/]+${SPACED}+)+`, "gu");
// These are rare in a manual, and would lead every question to its FAQ.
const ASKING = new Set("a an are can do does how i is it me my of should the to what when where which who why".split(" "));

const wordsOf = (text) => text.toLowerCase().match(WORD) ?? [];
const spaced = (parts) => ` ${parts.map((part) => wordsOf(part?.textContent ?? part ?? "").join(" ")).join(" | ")} `;
const documents = [...main.children].map((article) => {
  const heading = article.firstElementChild;
  const rows = [...article.querySelectorAll(".row")].map((row) => {
    const headings = [heading, ...row.querySelectorAll(".crumbs, .anchor")];
    const body = [...row.querySelectorAll(".source > :not(.why, del), .embedded")];
    const struck = [...row.querySelectorAll("del")];
    const parts = [...headings, ...body, ...struck];
    const title = spaced([row.querySelector(".crumbs")?.textContent.split(" › ").pop()]);
    // Markdown may spell ETCD_NAME as ETCD\_NAME.
    const written = parts.map((part) => part.textContent).join(" ").replaceAll("\\", "");
    return { row, parts, title, path: spaced(headings), text: spaced(body), removed: spaced(struck), written, score: 0 };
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
  const identifiers = query.match(IDENTIFIER) ?? [];
  return { phrases: phrases.filter(Boolean).map((phrase) => `${phrase} `), stems: [...new Set(stems)], identifiers };
}

const rarityOf = (holders) => Math.log((entries.length + 1) / (holders + 0.5));

// A chunk needs every phrase. Rare terms weigh most: more in its headings, and least in removed text.
function rank({ phrases, stems, identifiers }) {
  const terms = [...phrases, ...stems];
  for (const entry of entries) entry.score = terms.length ? 0 : 1;
  for (const term of terms) {
    const weights = entries.map(({ title, path, text, removed }) => {
      if (title.includes(` ${term}`)) return 2;
      if (path.includes(` ${term}`)) return 1.5;
      const times = text.split(` ${term}`, 5).length - 1;
      return times ? 1 + times / 10 : Number(removed.includes(` ${term}`));
    });
    const rarity = rarityOf(weights.filter(Boolean).length);
    weights.forEach((weight, at) => (entries[at].score += weight || !phrases.includes(term) ? weight * rarity : -Infinity));
  }
  // An identifier counts again for each of its words, which lifts it over a title that has them apart.
  for (const identifier of identifiers) {
    const pattern = new RegExp(`(?<!${SPACED})${identifier.replaceAll(".", "\\.")}(?!${SPACED})`, "iu");
    const holders = entries.filter(({ written }) => pattern.test(written));
    for (const entry of holders) entry.score += wordsOf(identifier).length * rarityOf(holders.length);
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

// The styles show the pinned chunk whatever the filters say.
function pin(row) {
  main.querySelector(".pinned")?.classList.remove("pinned");
  row?.classList.add("pinned");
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
  pin(null);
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

// The chunk that the reader is on. It outlasts the results that pass by while a search is typed
// or deleted, so clearing a search that found nothing returns to where it began.
let held = null;
let wasTyping = false;
form.addEventListener("input", ({ target, inputType }) => {
  if (target === file) return scrollBy(0, gapToBar(document.getElementById(file.value)));
  const row = rowInView();
  const isTyping = target === search && search.value !== "" && !inputType?.startsWith("delete");
  const hasMoved = held?.scrollY !== scrollY;
  if (row && (hasMoved || target !== search || (wasTyping && !isTyping))) held = { row, gap: gapToBar(row) };
  wasTyping = isTyping;
  filter();
  if (held && !isTyping && !held.row.matches(".out")) scrollBy(0, gapToBar(held.row) - held.gap);
  else scrollBy(0, Math.min(gapToBar(main), 0));
  if (held) held.scrollY = scrollY;
  nameCurrentFile();
});
form.addEventListener("submit", (event) => event.preventDefault());

// The browser's history keeps places in pixels, which a filter makes wrong. Ours keeps a chunk.
history.scrollRestoration = "manual";
const remember = (row) => row && history.replaceState({ id: row.id, gap: gapToBar(row) }, "");

function arrive() {
  const { id, gap } = history.state ?? { id: location.hash.slice(1), gap: 0 };
  const place = document.getElementById(id);
  pin(place);
  held = null;
  if (place) scrollBy(0, gapToBar(place) - gap);
  nameCurrentFile();
}

function rememberView() {
  const pinned = main.querySelector(".row.pinned");
  const isInView = pinned && firstInView([pinned]) && pinned.getBoundingClientRect().top < innerHeight;
  remember(isInView ? pinned : rowInView());
}

let scrollTimer;
addEventListener("scroll", () => {
  nameCurrentFile();
  clearTimeout(scrollTimer);
  scrollTimer = setTimeout(rememberView, SCROLL_PAUSE_MS);
});
addEventListener("popstate", arrive);
main.addEventListener("click", ({ target, ctrlKey, metaKey, shiftKey }) => {
  if (!target.hash || ctrlKey || metaKey || shiftKey) return;
  remember(target.closest(".row"));
  // A link to the current address replaces its entry in the history, so give it one to replace.
  if (target.hash === location.hash) history.pushState(null, "");
  pin(document.querySelector(target.hash));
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

const measureBar = () => document.documentElement.style.setProperty("--bar", `${form.offsetHeight}px`);
new ResizeObserver(measureBar).observe(form);
form.hidden = false;
filter();
measureBar(); // the browser scrolls to the address before the observer first runs
arrive();
