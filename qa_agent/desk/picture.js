const drawing = document.querySelector("svg"), panel = document.querySelector("aside");
const whole = drawing.getAttribute("viewBox"), view = drawing.viewBox.baseVal;
let grabbed = null, dragged = false;

// The chosen node is in the address, so that a link to the page can point at it.
function choose() {
  const chosen = [...drawing.querySelectorAll(".node")].find(node => "#" + node.id === location.hash);
  const near = new Set(chosen ? [chosen.id] : []);
  for (const link of drawing.querySelectorAll(".link")) {
    const ends = link.dataset.ends.split(" "), touches = !chosen || ends.includes(chosen.id);
    link.classList.toggle("faded", !touches);
    if (touches) ends.forEach(end => near.add(end));
  }
  for (const node of drawing.querySelectorAll(".node")) node.classList.toggle("faded", !!chosen && !near.has(node.id));
  panel.textContent = chosen ? chosen.querySelector("title").textContent : "";
}

function spot(event) {
  return new DOMPoint(event.clientX, event.clientY).matrixTransform(drawing.getScreenCTM().inverse());
}

drawing.addEventListener("click", event => {
  if (!dragged) location.replace("#" + (event.target.closest(".node")?.id ?? ""));
});
drawing.addEventListener("dblclick", () => drawing.setAttribute("viewBox", whole));
drawing.addEventListener("pointerdown", event => { grabbed = spot(event); dragged = false; });
addEventListener("pointerup", () => { grabbed = null; });
addEventListener("pointermove", event => {
  if (!grabbed) return;
  const now = spot(event);
  dragged ||= Math.hypot(now.x - grabbed.x, now.y - grabbed.y) > 4;
  if (dragged) { view.x += grabbed.x - now.x; view.y += grabbed.y - now.y; }
});
drawing.addEventListener("wheel", event => {
  event.preventDefault();
  const at = spot(event), scale = event.deltaY > 0 ? 1.15 : 1 / 1.15;
  view.x = at.x - (at.x - view.x) * scale;
  view.y = at.y - (at.y - view.y) * scale;
  view.width *= scale;
  view.height *= scale;
}, { passive: false });
addEventListener("hashchange", choose);
choose();
