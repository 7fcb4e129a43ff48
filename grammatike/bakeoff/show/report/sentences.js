// "Word by word": a filtered list of sentences, each unpacked and drawn when it is opened.
const AT_A_TIME = 25;
const LANDSCAPE_WIDTH = 950;
const rounded = score => (score < 1 ? Math.min(score, 0.99) : 1).toFixed(2);
const markWords = mark => (mark.outcome === "scored" ? rounded(mark.score) : `failed: ${mark.outcome}`);
const folded = (title, content) => make("details", make("summary", title), content);
const bullets = lines => make("ul", ...lines.map(line => make("li", line)));

async function unpack(packed) {
  const bytes = Uint8Array.from(atob(packed), character => character.charCodeAt(0));
  const details = await new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
  for (const answer of Object.values(details.answers)) {
    answer.mistakes = answer.mistakes.map(([id, aspect, expected, given, message]) => ({ id, aspect, expected, given, message }));
  }
  return details;
}

function answerNotes({ title, failure, mistakes, findings, thinking, reply }) {
  return make("div.answer", make("strong", title),
    failure ? make("p.failure", `There is no analysis to draw, and it counts as 0: ${failure}.`)
      : bullets(mistakes.length ? mistakes.map(it => it.message) : ["No mistakes."]),
    findings.length ? folded(`What validate found (${findings.length})`, bullets(findings))
      : !failure && make("p.aside", "validate found nothing malformed."),
    thinking && folded("The model’s thinking", make("pre", thinking)), folded("The raw reply", make("pre", reply)));
}

async function openSentence(item, { sentence, worst }, names, label) {
  const choices = make("div.choices"), frame = make("div.frame"), notes = make("div"), shown = new Set([worst]);
  item.append(choices, frame, notes);
  const { gold, answers } = await unpack(sentence.packed);
  const draw = () => {
    const chosen = [...shown].map(row => ({ ...answers[row], title: `${names[row]}: ${markWords(sentence.marks[row])}` }));
    if (gold) drawTrees(frame, { ...gold, title: "The gold" }, chosen.filter(it => it.words), { label, printWidth: LANDSCAPE_WIDTH, showsIds: true });
    else frame.replaceChildren("The gold of this sentence is no longer in the records folder.");
    notes.replaceChildren(...chosen.map(answerNotes));
    for (const button of choices.children) button.setAttribute("aria-pressed", shown.has(button.value));
  };
  for (const [row, mark] of Object.entries(sentence.marks)) {
    const onclick = () => { shown.delete(row) || shown.add(row); draw(); };
    choices.append(Object.assign(make("button", `${names[row]} `, make("b", markWords(mark))), { value: row, onclick }));
  }
  draw();
}

// A sentence as the filters see it, or nothing if they leave it out.
function match(sentence, { row, construction, label, text, mistaken }) {
  const marks = Object.entries(sentence.marks).filter(([number]) => !row || number === row);
  const faulty = marks.filter(([, mark]) => (label ? mark.wrong.includes(label) : mark.score < 1));
  if (!marks.length || (construction && construction !== sentence.construction) || (mistaken && !faulty.length)) return [];
  if (label && !faulty.length && !sentence.labels.includes(label)) return [];
  if (text && !plain(`${sentence.passage} ${sentence.slug}`).includes(plain(text))) return [];
  const read = marks.filter(([, mark]) => mark.outcome === "scored"), failed = marks.length - read.length;
  const mean = read.reduce((sum, [, mark]) => sum + mark.score, 0) / (read.length || 1);
  const rank = ([, mark]) => mark.score + 2 * (mark.outcome !== "scored") - mark.wrong.includes(label); // a tree before a failure
  const worst = marks.reduce((a, b) => (rank(b) < rank(a) ? b : a))[0];
  const facts = [sentence.construction, sentence.slug, row ? markWords(marks[0][1]) : read.length && `mean ${rounded(mean)}`,
    !row && failed && `${failed} failed`, label && (faulty.length ? `${label} wrong${row ? "" : ` in ${faulty.length} of ${marks.length} rows`}` : read.length && `${label} right`)];
  return [{ sentence, worst, order: mean - (faulty.length ? 2 : 0), facts: facts.filter(Boolean).join(" · ") }];
}

for (const board of document.querySelectorAll(".answers")) {
  const [form, count, list, more, data] = [".filters", ".count", ".sentences", ".more", "script"].map(it => board.querySelector(it));
  const sentences = JSON.parse(data.textContent), names = [...form.elements.row.options].slice(1).map(it => it.text);
  let waiting = [];
  const showMore = () => {
    for (const found of waiting.splice(0, AT_A_TIME)) {
      const item = make("details.sentence", make("summary", greek(found.sentence.passage), make("small", found.facts)));
      item.addEventListener("toggle", () => openSentence(item, found, names, form.elements.label.value), { once: true });
      list.append(item);
    }
    more.hidden = !waiting.length;
  };
  const refresh = () => {
    const filters = Object.fromEntries(new FormData(form));
    waiting = sentences.flatMap(sentence => match(sentence, filters)).sort((a, b) => a.order - b.order);
    const chosen = [names[filters.row], filters.construction, filters.label, filters.text, filters.mistaken && "with mistakes"];
    count.textContent = [`${waiting.length} of ${sentences.length} sentences`, ...chosen].filter(Boolean).join(" · ");
    list.replaceChildren();
    showMore();
    if (list.firstChild) list.firstChild.open = true;
  };
  board.addEventListener("click", ({ target }) => {
    const link = target.closest("a[data-row]");
    if (!link) return;
    form.reset();
    for (const [name, value] of Object.entries(link.dataset)) form.elements[name].value = value;
    refresh();
  });
  Object.assign(form, { oninput: refresh, onsubmit: event => event.preventDefault() });
  more.onclick = showMore;
  refresh();
}
