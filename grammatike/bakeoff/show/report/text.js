// The page of an analysed text: finding a sentence, and its tree and table on demand.
const PORTRAIT_WIDTH = 690;
const trees = JSON.parse(document.getElementById("trees").textContent);
const articles = [...document.querySelectorAll("article")];
const form = document.querySelector(".filters");
const count = form.querySelector(".count");

function table(tree) {
  const words = readWords(tree);
  const nameOf = namesOf(words);
  const settled = value => (value === OPEN ? "left open" : value);
  const relation = ({ label, head }) => make("div", settled(label), head && head !== OPEN && ` ${toHead(head, nameOf)}`);
  const line = word => make("tr", make("td", make("small", word.id)), make("th", greek(nameOf(word.id))),
    make("td", greek(settled(word.lemma) || "")), make("td", ...word.links.map(relation)),
    make("td", word.unit && greek(word.unit === OPEN ? settled(OPEN) : nameOf(word.unit))));
  const titles = ["Id", "Word", "Headword", "Function", "Verbal unit"].map(title => make("th", title));
  return make("table", make("thead", make("tr", ...titles)), make("tbody", ...words.filter(word => word.type !== "punctuation").map(line)));
}

document.addEventListener("toggle", ({ target: view }) => {
  if (view.children.length > 1) return;
  const tree = trees[articles.indexOf(view.closest("article"))];
  const frame = view.appendChild(make("div.frame"));
  if (view.matches(".table")) frame.append(table(tree));
  else drawTrees(frame, tree, [], { openWords: "left open", printWidth: PORTRAIT_WIDTH });
}, true);

// Without punctuation, so that a phrase is found across a comma or the end of a line.
const searchable = text => plain(text).replace(/[^\p{L}\p{N}']+/gu, " ").trim();
let haystacks;

function haystack(article, at) {
  if (!trees[at]) return searchable(article.querySelector(".clause").textContent);
  const words = readWords(trees[at]);
  const written = words.map(word => (word.type === "enclitic" ? word.token : ` ${word.token || ""}`)).join("");
  return `${searchable(written)} | ${searchable(words.map(word => word.lemma).join(" "))}`;
}

function filter() {
  const text = searchable(form.elements.text.value);
  const only = form.elements.only.value;
  if (text) haystacks ??= articles.map(haystack);
  articles.forEach((article, at) => {
    article.hidden = Boolean((only && !article.classList.contains(only)) || (text && !haystacks[at].includes(text)));
  });
  count.textContent = text || only ? `${articles.filter(it => !it.hidden).length} of ${articles.length} sentences` : "";
}

// The first sentence of that section, or else the one that runs on into it.
function cited(wanted) {
  const parts = citation => citation.toLowerCase().match(/[\p{L}]+|\d+/gu) || [];
  const asked = parts(wanted).join(".");
  const numbersOf = citation => parts(citation.split(" ").at(-1)).join(".");
  const isNamed = /^\d*\p{L}{2}/u.test(wanted);
  const own = ({ dataset }) => (isNamed ? parts(dataset.citation).join(".") : numbersOf(dataset.citation));
  const order = new Intl.Collator("en", { numeric: true });
  const first = articles.find(it => `${own(it)}.`.startsWith(`${asked}.`));
  const runsOn = (it, at) => articles[at + 1] && order.compare(own(it), asked) < 0 && order.compare(asked, own(articles[at + 1])) < 0;
  return first || articles.find(runsOn);
}

function goTo(wanted) {
  const article = cited(wanted);
  if (article?.hidden) {
    form.elements.text.value = form.elements.only.value = "";
    filter();
  }
  count.textContent = article ? "" : `No sentence is at ${wanted}`;
  document.querySelector(".found")?.classList.remove("found");
  article?.classList.add("found");
  article?.scrollIntoView();
}

form.oninput = ({ target }) => target.name === "citation" || filter();
form.elements.citation.onchange = ({ target }) => target.value.trim() && goTo(target.value.trim());
form.onsubmit = event => event.preventDefault();
