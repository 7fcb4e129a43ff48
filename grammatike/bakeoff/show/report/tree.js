"use strict";
// Trees of arcs. They share a grid, two tracks to a word, so that words line up and an arc can end at a word's middle.
// A long sentence is broken into bands that fit the screen or the page, as music is.
const OPEN = "?";
const LONGEST = 40;
const STEERING = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

// Every string becomes a text node, so nothing that a model wrote is ever read as markup.
function make(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children.filter(Boolean).map(it => (typeof it === "string" ? it.replace(STEERING, " ") : it)));
  return element;
}
const greek = text => Object.assign(make("span", text), { lang: "grc" });
// For searching: without accents, and with one form of sigma and of the apostrophe.
const plain = text => text.replace(/['’ʼ᾽᾿‘´`]/g, "'").normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().replace(/[ςϲ]/g, "σ");
const brief = text => (text.length > LONGEST ? `${text.slice(0, LONGEST)}…` : text);

function readWords({ words, units }) {
  return words.map(([place, id, token, type, lemma, unit, head1, label1, head2, label2]) => ({
    place, id, token, type, lemma, unit, anchors: units.find(it => it[0] === id),
    links: [{ label: label1, head: head1 }, { label: label2, head: head2 }].filter(it => it.label || it.head),
  }));
}

// From an id to its word. A word that comes more than once is numbered.
function namesOf(words) {
  const written = word => brief(word.token || `[${word.type === OPEN ? "ellipsis?" : word.type || "no word"}]`);
  const raised = number => [...String(number)].map(digit => "⁰¹²³⁴⁵⁶⁷⁸⁹"[digit]).join("");
  const names = new Map(words.map(word => {
    const twins = words.filter(it => it.type !== "punctuation" && written(it) === written(word));
    return [word.id, written(word) + (twins.length > 1 ? raised(twins.indexOf(word) + 1) : "")];
  }));
  return id => names.get(id) || brief(id);
}
const toHead = (head, nameOf) => (head === "root" ? "(main)" : `to ${head ? nameOf(head) : "nothing"}`);

// The lines under a word. What is wrong is taken from the metric's own mistakes.
function wordCell(word, goldWord, mistakes, nameOf, { openWords, showsIds }) {
  const wrong = aspect => mistakes.some(it => it.aspect === aspect);
  const isLeftOpen = { lemma: goldWord?.lemma === OPEN, verbalunitid: goldWord?.unit === OPEN, relation: goldWord?.links[0]?.label === OPEN };
  const line = (kind, text, isWrong) => make(isWrong ? `mark.${kind}` : isLeftOpen[kind] ? "span.unscored" : `span.${kind}`, text);
  const field = (aspect, name, value, text = value) => value === OPEN ? line("open", `${name} ${openWords}`)
    : (value || wrong(aspect)) && line(aspect, value ? brief(text) : `no ${name}`, wrong(aspect));
  const isAnother = mistakes.some(it => it.aspect === "row" && it.expected && it.given);
  const token = line("token", nameOf(word.id), isAnother || !word.place);
  const isRoutine = !wrong("tokentype") && (!word.token || ["lexical", "punctuation"].includes(word.type));
  const cell = make("div.word", Object.assign(token, { lang: "grc" }), showsIds && line("id", brief(word.id) + (word.place ? "" : ", invented")),
    field("lemma", "lemma", word.lemma), !isRoutine && field("tokentype", "type", word.type));
  const faults = mistakes.filter(it => it.aspect === "relation");
  for (const link of word.links) {
    const agrees = goldWord?.links.some(it => it.label === link.label && [link.place, OPEN].includes(it.head));
    link.isWrong = isAnother || !word.place || (!agrees && faults.some(it => it.given === link.label));
    link.isUnscored = !link.isWrong && Boolean(goldWord?.links.some(it => it.label === OPEN || it.head === OPEN))
      && !goldWord.links.some(it => it.label === link.label && it.head === link.place && it.head !== OPEN);
    link.isOpen = link.label === OPEN || (link.head === OPEN && !link.label);
    const head = link.head === OPEN ? `(head ${openWords})` : toHead(link.head, nameOf);
    cell.append(link.isOpen ? line("open", `relation ${openWords}`) : line("relation", `${brief(link.label || "no label")} ${head}`, link.isWrong));
  }
  if (faults.length > word.links.filter(it => it.isWrong).length) cell.append(line("relation", "relation missing", true));
  const [, syntactic, semantic] = word.anchors || [];
  cell.append(...[field("verbalunitid", "unit", word.unit, word.unit && `unit ${nameOf(word.unit)}`),
    field("syntactic_type", "clause type", syntactic), field("semantic_type", "verb type", semantic)].filter(Boolean));
  return cell;
}

// One tree, set under the gold's words: its own words, each with a column, and their cells.
function layerOf(tree, goldWords, isGold, options) {
  const words = readWords(tree);
  const mistakes = tree.mistakes || [];
  let spare = goldWords.length;
  words.forEach((word, at) => (word.column = isGold ? at : word.place ? goldWords.findIndex(it => it.id === word.place) : spare++));
  const lost = goldWords.map((word, column) => ({ ...word, column })).filter(({ column }) => !words.some(it => it.column === column));
  const nameOf = namesOf([...words, ...lost.filter(word => word.token)].sort((a, b) => a.column - b.column));
  for (const link of words.flatMap(word => word.links)) {
    const head = words.find(it => it.id === link.head) || lost.find(it => it.id === link.head && it.token);
    Object.assign(link, { place: head?.place || link.head, column: head?.column ?? -1 });
  }
  const cells = words.map(word => {
    const own = mistakes.filter(it => it.id === (word.place || word.id) && (word.place || it.aspect === "syntactic_type"));
    return { column: word.column, element: wordCell(word, goldWords[word.column], own, nameOf, options) };
  });
  for (const { id, token, type, column } of lost) {
    const isOptional = !token && type === OPEN;
    if (!isOptional && mistakes.some(it => it.id === id && it.aspect === "row")) {
      cells.push({ column, element: make("div.word", make("span.token.open", token || "[implied]"), make("span.id", id), make("mark", "no row")) });
    }
  }
  return { title: tree.title, words, cells };
}

const look = link => (link.isWrong ? ".wrong" : link.isUnscored ? ".unjudged" : "");

// Those with an end in this band. Each stands one level above the shorter ones that it overlaps.
function arcs(words, first, last, label) {
  const isHere = column => first <= column && column <= last;
  const spans = words.flatMap(word => word.links
    .filter(link => !link.isOpen && link.column >= 0 && link.column !== word.column && (isHere(word.column) || isHere(link.column)))
    .map(link => ({ link, word, from: Math.min(word.column, link.column), to: Math.max(word.column, link.column) })));
  spans.sort((a, b) => a.to - a.from - (b.to - b.from));
  // A word's dependents in other bands share one line to the edge.
  const isRepeat = (span, at) => !isHere(span.word.column) && spans.slice(0, at).some(it =>
    !isHere(it.word.column) && it.link.column === span.link.column && it.word.column < first === span.word.column < first);
  const drawn = spans.filter((span, at) => !isRepeat(span, at));
  return drawn.map((span, at) => {
    const { link, word, from, to } = span;
    span.level = 1 + Math.max(0, ...drawn.slice(0, at).filter(it => it.from < to && from < it.to).map(it => it.level));
    const arc = make(`i.arc.${link.column === to ? "leftward" : "rightward"}${isHere(word.column) ? look(link) : ".headless"}`);
    arc.classList.toggle("chosen", link.label === label);
    arc.classList.toggle("from-before", from < first);
    arc.classList.toggle("goes-on", to > last);
    const start = from < first ? 1 : 2 * (from - first) + 2;
    const end = to > last ? -1 : 2 * (to - first) + 2;
    arc.style.cssText = `grid-column: ${start} / ${end}; height: ${8 + 11 * span.level}px`;
    return arc;
  });
}

function band(layers, first, last, label, widths) {
  const grid = make("div.trees");
  grid.style.gridTemplateColumns = `${widths.slice(first, last + 1).map(width => `repeat(2, ${width / 2}px)`).join(" ")} 1fr`;
  layers.forEach(({ title, words, cells }, number) => {
    const put = (element, row, column) => {
      if (column < first || column > last) return;
      element.style.gridRow = 3 * number + row;
      if (column !== undefined) element.style.gridColumn = `${2 * (column - first) + 1} / span 2`;
      grid.append(element);
    };
    if (title) put(make("h4", title), 1);
    for (const { element, column } of cells) put(element, 3, column);
    for (const word of words) {
      const root = word.links.find(link => link.head === "root");
      if (root) put(make(`i.root${look(root)}`), 2, word.column);
    }
    for (const arc of arcs(words, first, last, label)) put(arc, 2);
  });
  return grid;
}

// The first and last column of each band.
function breaks(widths, room) {
  const bands = [];
  let used = Infinity;
  widths.forEach((width, column) => {
    if (used + width > room) {
      bands.push([column, column]);
      used = 0;
    }
    bands.at(-1)[1] = column;
    used += width;
  });
  return bands;
}

// The gold, and under it each answer: { title, words, units, mistakes }. Arcs that bear `label` are drawn heavier.
function drawTrees(frame, gold, answers, { label, printWidth, openWords = "not\u00a0scored", showsIds = false }) {
  const goldWords = readWords(gold);
  const layers = [gold, ...answers].map(tree => layerOf(tree, goldWords, tree === gold, { openWords, showsIds }));
  const cells = layers.flatMap(layer => layer.cells);
  const widths = Array(1 + Math.max(...cells.map(it => it.column))).fill(0);
  frame.replaceChildren(...cells.map(cell => cell.element)); // to be measured
  for (const { column, element } of cells) widths[column] = Math.max(widths[column], element.offsetWidth + 1);
  frame.fit = (isPrinting = false) => {
    const room = (!isPrinting && frame.clientWidth) || printWidth;
    frame.replaceChildren(...breaks(widths, room).map(([first, last]) => band(layers, first, last, label, widths)));
  };
  frame.fit();
}

let isPrinting = false;
const fitAll = () => document.querySelectorAll(".frame").forEach(frame => frame.fit?.(isPrinting));
addEventListener("resize", fitAll);
for (const event of ["beforeprint", "afterprint"]) {
  addEventListener(event, () => {
    isPrinting = event === "beforeprint";
    fitAll();
  });
}
