// Reads a JSON list of pages, and writes for each the ids of its headings on the site that is named.
import { json } from "node:stream/consumers";
import Slugger from "github-slugger";
import { createMarkdownRenderer } from "vitepress";

const isGitHub = process.argv[2] === "github";
const plain = { attrs: { disable: true }, anchor: { level: [] } };
const markdown = await createMarkdownRenderer(".", { highlight: (code) => code, ...(isGitHub && plain) });
// GitHub slugs a heading's text content, and leaves an emoji's name in it.
if (isGitHub) markdown.disable("emoji");
const shown = ({ type, content }) => (["text", "code_inline"].includes(type) ? content : "");

const ids = (await json(process.stdin)).map((page) => {
  const tokens = markdown.parse(page, {});
  const slugger = new Slugger();
  return tokens.flatMap((token, at) => {
    if (token.type !== "heading_open") return [];
    return isGitHub ? slugger.slug(tokens[at + 1].children.map(shown).join("")) : token.attrGet("id");
  });
});
console.log(JSON.stringify(ids));
