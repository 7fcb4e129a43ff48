// A page of trees. Past the first few, each is drawn when it comes near, or is about to be printed.
const trees = JSON.parse(document.getElementById("trees").textContent);
const waiting = new Map([...document.querySelectorAll(".frame")].map((frame, at) => [frame, trees[at]]));
function draw(frame) {
  if (waiting.has(frame)) drawTrees(frame, waiting.get(frame), [], { openWords: "left open" });
  waiting.delete(frame);
}
const nearby = new IntersectionObserver(seen => seen.forEach(it => it.isIntersecting && draw(it.target)), { rootMargin: "100%" });
[...waiting.keys()].forEach((frame, at) => (at < 10 ? draw(frame) : nearby.observe(frame)));
addEventListener("beforeprint", () => [...waiting.keys()].forEach(draw));
