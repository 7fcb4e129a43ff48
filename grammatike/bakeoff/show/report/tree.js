"use strict";
// Trees of arcs. They share one grid, two tracks to a word, so that words line up and an arc can end at a word's middle.
const OPEN = "?", LONGEST = 40, STEERING = /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

// Every string becomes a text node, so nothing that a model wrote is ever read as markup.
function make(name, ...children) {
  const [tag, ...classes] = name.split("."), element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children.filter(Boolean).map(it => (typeof it === "string" ? it.replace(STEERING, " ") : it)));
  return element;
}
const greek = text => Object.assign(make("span", text), { lang: "grc" });
// For searching: without accents, and with one form of sigma and of the apostrophe.
const plain = text => text.replace(/['’ʼ᾽᾿‘´`]/g, "'").normalize("NFD").replace(/\p{M}/gu, "").toLowerCase().replaceAll("ς", "σ");
const brief = text => (text.length > LONGEST ? `${text.slice(0, LONGEST)}…` : text);

function readWords({ words, units }) {
  return words.map(([place, id, token, type, lemma, unit, head1, label1, head2, label2]) => ({
    place, id, token, type, lemma, unit, anchors: units.find(it => it[0] === id),
    links: [{ label: label1, head: head1 }, { label: label2, head: head2 }].filter(it => it.label || it.head),
  }));
}

// The lines under a word. What is wrong is taken from the metric's own mistakes.
function wordCell(word, goldWord, mistakes, openWords) {
  const wrong = aspect => mistakes.some(it => it.aspect === aspect);
  const isLeftOpen = { lemma: goldWord?.lemma === OPEN, verbalunitid: goldWord?.unit === OPEN, relation: goldWord?.links[0]?.label === OPEN };
  const line = (kind, text, isWrong) => make(isWrong ? `mark.${kind}` : isLeftOpen[kind] ? "span.unscored" : `span.${kind}`, text);
  const field = (aspect, name, value, text = value) => value === OPEN ? line("open", `${name} ${openWords}`)
    : (value || wrong(aspect)) && line(aspect, value ? brief(text) : `no ${name}`, wrong(aspect));
  const isAnother = mistakes.some(it => it.aspect === "row" && it.expected && it.given);
  const token = line("token", brief(word.token || `[${word.type === OPEN ? "ellipsis?" : word.type || "no word"}]`), isAnother || !word.place);
  const isRoutine = !wrong("tokentype") && (!word.token || ["lexical", "punctuation"].includes(word.type));
  const cell = make("div.word", Object.assign(token, { lang: "grc" }), line("id", brief(word.id) + (word.place ? "" : ", invented")),
    field("lemma", "lemma", word.lemma), !isRoutine && field("tokentype", "type", word.type));
  const faults = mistakes.filter(it => it.aspect === "relation");
  for (const link of word.links) {
    const agrees = goldWord?.links.some(it => it.label === link.label && [link.place, OPEN].includes(it.head));
    link.isWrong = isAnother || !word.place || (!agrees && faults.some(it => it.given === link.label));
    link.isUnscored = !link.isWrong && Boolean(goldWord?.links.some(it => it.label === OPEN || it.head === OPEN))
      && !goldWord.links.some(it => it.label === link.label && it.head === link.place && it.head !== OPEN);
    link.isOpen = link.label === OPEN || (link.head === OPEN && !link.label);
    const head = link.head === OPEN ? `(head ${openWords})` : `to\u00a0${link.head || "nothing"}`;
    cell.append(link.isOpen ? line("open", `relation ${openWords}`)
      : line("relation", `${brief(link.label || "no label")} ${brief(head)}`, link.isWrong));
  }
  if (faults.length > word.links.filter(it => it.isWrong).length) cell.append(line("relation", "relation missing", true));
  const [, syntactic, semantic] = word.anchors || [];
  cell.append(...[field("verbalunitid", "unit", word.unit, `unit\u00a0${word.unit}`),
    field("syntactic_type", "clause type", syntactic), field("semantic_type", "verb type", semantic)].filter(Boolean));
  return cell;
}

const look = link => (link.isWrong ? ".wrong" : link.isUnscored ? ".unjudged" : "");

// Each arc stands one level above the shorter ones that it overlaps.
function arcs(words, label) {
  const spans = words.flatMap(word => word.links.filter(link => !link.isOpen && link.column >= 0 && link.column !== word.column)
    .map(link => ({ link, from: Math.min(word.column, link.column), to: Math.max(word.column, link.column) })));
  spans.sort((a, b) => a.to - a.from - (b.to - b.from));
  return spans.map((span, at) => {
    const { link, from, to } = span;
    span.level = 1 + Math.max(0, ...spans.slice(0, at).filter(it => it.from < to && from < it.to).map(it => it.level));
    const arc = make(`i.arc.${link.column === to ? "leftward" : "rightward"}${look(link)}${link.label === label ? ".chosen" : ""}`);
    arc.style.cssText = `grid-column: ${2 * from + 2} / ${2 * to + 2}; height: ${8 + 13 * span.level}px`;
    return arc;
  });
}

// The gold, and under it each answer: { title, words, units, mistakes }. Arcs that bear `label` are drawn heavier.
function drawTrees(frame, gold, answers, { label, openWords = "not\u00a0scored" }) {
  const grid = make("div.trees"), goldWords = readWords(gold);
  [gold, ...answers].forEach((tree, number) => {
    const words = readWords(tree), mistakes = tree.mistakes || [];
    const put = (element, row, column) => {
      element.style.gridRow = 3 * number + row;
      if (column !== undefined) element.style.gridColumn = `${2 * column + 1} / span 2`;
      grid.append(element);
    };
    let spare = goldWords.length;
    words.forEach((word, at) => (word.column = !number ? at : word.place ? goldWords.findIndex(it => it.id === word.place) : spare++));
    for (const link of words.flatMap(word => word.links)) {
      const head = words.find(it => it.id === link.head) || goldWords.find(it => it.id === link.head && it.token);
      Object.assign(link, { place: head?.place || link.head, column: head?.column ?? goldWords.indexOf(head) });
    }
    if (tree.title) put(make("h4", make("span", tree.title)), 1);
    for (const word of words) {
      put(wordCell(word, goldWords[word.column], mistakes.filter(it => it.id === (word.place || word.id) && (word.place || it.aspect === "syntactic_type")), openWords), 3, word.column);
      const root = word.links.find(link => link.head === "root");
      if (root) put(make(`i.root${look(root)}`), 2, word.column);
    }
    goldWords.forEach(({ id, token, type }, column) => {
      const isOptional = !token && type === OPEN;
      const isLost = !isOptional && !words.some(it => it.column === column) && mistakes.some(it => it.id === id && it.aspect === "row");
      if (isLost) put(make("div.word", make("span.token.open", token || "[implied]"), make("span.id", id), make("mark", "no row")), 3, column);
    });
    arcs(words, label).forEach(arc => put(arc, 2));
  });
  frame.replaceChildren(grid);
  grid.style.cssText = `--width: ${grid.offsetWidth}; --room: ${frame.clientWidth - 2}`; // the stylesheet shrinks it to fit
}
