// What all pages can do: search text, and sort tables. Corpus text only ever becomes text nodes.
/* exported $, count, folded, markMatches, queryOf */
"use strict";

const $ = (id) => document.getElementById(id);
const count = (value) => Math.round(value).toLocaleString("en");

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Letters that Unicode does not take apart, as they are typed without their own key.
const PLAIN = { Ø: "O", Ł: "L", Đ: "D", Ħ: "H", Æ: "AE", Œ: "OE", "’": "'" };
const IGNORED = /(?=\p{Mn})[\p{Diacritic}\u0300-\u036f]|\p{Cf}/gu;

/** Without case, accents and invisible characters. Upper case has one sigma, and SS for ß. */
function folded(text) {
  const bare = text.normalize("NFKD").replace(IGNORED, "").toUpperCase();
  return bare.replace(/[ØŁĐĦÆŒ’]/g, (letter) => PLAIN[letter]);
}

function queryOf(typed) {
  const digits = /^(?:line\s*)?(\d[\d,]*)$/i.exec(typed.trim())?.[1];
  return { text: folded(typed.trim()), line: digits ? Number(digits.replaceAll(",", "")) : null };
}

/** A paragraph's folded text, and for each unit of that the node and offsets that it came from. */
function foldedWithPlaces(paragraph) {
  const walker = document.createTreeWalker(paragraph, NodeFilter.SHOW_TEXT);
  const places = [];
  let text = "";
  for (let node; (node = walker.nextNode()); ) {
    const isLabel = node.parentElement.localName === "kbd";
    const written = isLabel ? String.fromCodePoint(parseInt(node.data, 16)) : node.data;
    for (const { 0: letter, index } of written.matchAll(/\P{M}\p{M}*|\p{M}+/gu)) {
      text += folded(letter);
      const place = { node, start: index, end: isLabel ? node.length : index + letter.length };
      while (places.length < text.length) places.push(place);
    }
  }
  return { text, places };
}

/** Marks the query in a pair's sides, in place of the last one. Returns whether it is there. */
function markMatches(pair, query) {
  for (const old of pair.querySelectorAll("mark.match")) old.replaceWith(...old.childNodes);
  pair.normalize();
  for (const paragraph of query.text ? pair.querySelectorAll(".side p") : []) {
    const { text, places } = foldedWithPlaces(paragraph);
    const spans = [];
    const size = query.text.length;
    for (let at = text.indexOf(query.text); at >= 0; at = text.indexOf(query.text, at + size)) {
      for (const place of places.slice(at, at + size)) {
        const last = spans.at(-1);
        if (last?.node === place.node && last.end >= place.start) last.end = place.end;
        else spans.push({ ...place });
      }
    }
    for (const { node, start, end } of spans.reverse()) {
      const range = document.createRange();
      range.setStart(node, start);
      range.setEnd(node, end);
      range.surroundContents(element("mark", { className: "match" }));
    }
  }
  for (const rest of pair.querySelectorAll(".side:not(:has(> p .match)) details:has(.match)")) {
    rest.open = true;
  }
  return Boolean(pair.querySelector("mark.match"));
}

/** A cell with `data-sort` counts as that number, and the largest come first. */
function sortBy(heading) {
  const [headings, ...rows] = heading.closest("table").rows;
  const cell = (row) => row.cells[heading.cellIndex];
  const isNumber = rows.every((row) => "sort" in cell(row).dataset);
  const was = heading.getAttribute("aria-sort");
  const isDescending = was ? was === "ascending" : isNumber;
  const { compare } = new Intl.Collator("en", { numeric: true });
  const order = (a, b) =>
    isNumber ? a.dataset.sort - b.dataset.sort : compare(a.textContent, b.textContent);
  rows.sort((a, b) => order(cell(a), cell(b)) * (isDescending ? -1 : 1));
  rows.forEach((row) => headings.parentElement.append(row));
  for (const other of headings.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
}

for (const heading of document.querySelectorAll(".sortable th")) {
  const properties = { type: "button", onclick: () => sortBy(heading) };
  heading.append(element("button", properties, ...heading.childNodes));
}
