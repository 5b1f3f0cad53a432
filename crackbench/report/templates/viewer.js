const viewer = document.getElementById("viewer");
const [panes, beside, strength] = [".panes", ".beside", "input"].map((s) => viewer.querySelector(s));
const MOST_ZOOM = 32;
const SHARP_ZOOM = 0.5; // below it the browser would thin a hairline of the full overlay away
const SMALL_SIDE = 640;
const MIN_PANE = 110; // px; more panes than fit at this height are scrolled to
const TILE_SIDE = 320;
// x and y: the image's point in the middle of each pane. A fitted view follows the panes' size.
const view = { zoom: 1, x: 0, y: 0, fitted: true };
const compared = new Set(["photo"]); // a model by its name, as its place differs from set to set
let open; // the gallery, the model and the place among its worst

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

function caption(name, score) {
  return element("figcaption", {}, element("span", {}, name), element("b", {}, score));
}

// The largest version of an overlay that need not be shrunk to be `side` px long.
function shrunkTo(overlay, side) {
  const versions = Object.entries({ ...overlay.shrunk, [SMALL_SIDE]: overlay.small });
  const pixels = side * Math.min(2, devicePixelRatio);
  return (versions.findLast(([own]) => own <= pixels) ?? versions[0])[1];
}

for (const root of document.querySelectorAll(".gallery")) {
  const gallery = JSON.parse(root.querySelector("script").textContent);
  const choice = root.querySelector("select");
  const tile = (index, place) => {
    const [model, image] = [choice.selectedIndex, gallery.images[index]];
    const layers = [image.photo?.small, shrunkTo(image.overlays[model], TILE_SIDE)];
    const pictures = layers.filter(Boolean).map((src) => element("img", { src, alt: "" }));
    const onclick = () => show(gallery, model, place);
    const ariaLabel = `Open ${image.name}`;
    const frame = element("button", { className: "frame", onclick, ariaLabel }, ...pictures);
    frame.style.aspectRatio = Math.min(2, Math.max(1, image.width / image.height));
    const text = caption(`${place + 1}. ${image.name}`, image.scores[model]);
    return element("figure", { className: "card" }, frame, text);
  };
  const fill = () =>
    root.querySelector(".tiles").replaceChildren(...gallery.worst[choice.selectedIndex].map(tile));
  choice.addEventListener("change", fill);
  addEventListener("pageshow", fill); // a reload keeps the choice as it was
}

function show(gallery, model, place) {
  const worst = gallery.worst[model];
  place = (place + worst.length) % worst.length;
  const image = gallery.images[worst[place]];
  open = { gallery, model, place, image };
  viewer.querySelector(".title").textContent = `${place + 1} of ${worst.length}: ${image.name}`;
  const others = Object.keys(image.overlays).filter((other) => Number(other) !== model);
  open.others = [...(image.photo ? ["photo"] : []), "label", ...others];
  const box = (key) => {
    const name = nameOf(key);
    const onchange = () => (compared.delete(name) || compared.add(name)) && layOut();
    const input = element("input", { type: "checkbox", checked: compared.has(name), onchange });
    return element("label", {}, input, ` ${gallery.models[key] ?? key}`);
  };
  beside.replaceChildren("Beside it:", ...open.others.map(box));
  if (!history.state?.viewer) history.pushState({ viewer: true }, ""); // so that Back closes it
  viewer.showModal();
  view.fitted = true;
  layOut();
}

function nameOf(key) {
  return key in open.gallery.models ? `model ${open.gallery.models[key]}` : key;
}

function layOut() {
  const { gallery, model, image, others } = open;
  const pane = (key) => {
    const overlay = key === "label" ? image.label : image.overlays[key];
    const sheet = element("div", { className: "sheet" });
    const photo = image.photo?.full || image.photo?.small;
    if (photo) sheet.append(element("img", { src: photo, alt: "" }));
    if (overlay) sheet.append(element("img", { className: "overlay", alt: "", overlay }));
    Object.assign(sheet.style, { width: `${image.width}px`, height: `${image.height}px` });
    const reduced = image.photo && image.label.full && !image.photo.full;
    const note = reduced ? " (the page had no room for this photo at full size)" : "";
    const text = caption((gallery.models[key] ?? key) + note, image.scores[key]);
    return element("figure", {}, text, element("div", { className: "pane" }, sheet));
  };
  const shown = [model, ...others.filter((key) => compared.has(nameOf(key)))];
  panes.replaceChildren(...shown.map(pane));
  arrange();
}

// Take the number of columns that shows the image largest.
function arrange() {
  const count = panes.children.length;
  const captionHeight = panes.querySelector("figcaption").offsetHeight;
  const zoomWith = (columns) => {
    const height = panes.clientHeight / Math.ceil(count / columns) - captionHeight;
    return Math.min(panes.clientWidth / columns / open.image.width, height / open.image.height);
  };
  const most = Math.max(1, Math.min(count, Math.floor(panes.clientWidth / MIN_PANE / 1.5)));
  const choices = Array.from({ length: most }, (_, place) => place + 1);
  const columns = choices.reduce((best, each) => (zoomWith(each) > zoomWith(best) ? each : best));
  panes.style.setProperty("--columns", columns);
  panes.style.setProperty("--min-row", `${MIN_PANE + captionHeight}px`);
  if (view.fitted) fit();
  else draw();
}

function fittingZoom() {
  const { clientWidth, clientHeight } = panes.querySelector(".pane");
  return Math.min(clientWidth / open.image.width, clientHeight / open.image.height);
}

function fit() {
  Object.assign(view, { zoom: fittingZoom(), x: open.image.width / 2, y: open.image.height / 2 });
  view.fitted = true;
  draw();
}

// The point that lies `right` and `down` of a pane's middle stays where it is.
function zoomTo(wanted, right = 0, down = 0) {
  const zoom = Math.min(MOST_ZOOM, Math.max(Math.min(1, fittingZoom()), wanted));
  view.x += right / view.zoom - right / zoom;
  view.y += down / view.zoom - down / zoom;
  view.zoom = zoom;
  view.fitted = false;
  draw();
}

function draw() {
  view.x = Math.min(open.image.width, Math.max(0, view.x));
  view.y = Math.min(open.image.height, Math.max(0, view.y));
  panes.style.setProperty("--view", `scale(${view.zoom}) translate(${-view.x}px, ${-view.y}px)`);
  panes.style.setProperty("--strength", strength.value);
  const far = view.zoom < SHARP_ZOOM;
  const side = view.zoom * Math.max(open.image.width, open.image.height);
  for (const picture of panes.querySelectorAll(".overlay")) {
    const { overlay } = picture;
    const source = far ? shrunkTo(overlay, side) : overlay.full || overlay.small;
    if (picture.source !== source) picture.src = picture.source = source;
  }
  panes.classList.toggle("far", far);
  panes.classList.toggle("pixels", view.zoom >= 2);
  viewer.querySelector("output").value = `${Math.round(100 * view.zoom)}%`;
}

function zoomAt(event, factor) {
  const box = event.target.closest(".pane")?.getBoundingClientRect();
  if (!box) return;
  const [right, down] = [event.x - box.x - box.width / 2, event.y - box.y - box.height / 2];
  zoomTo(view.zoom * factor, right, down);
}

const actions = {
  ArrowLeft: () => show(open.gallery, open.model, open.place - 1),
  ArrowRight: () => show(open.gallery, open.model, open.place + 1),
  "-": () => zoomTo(view.zoom / 2),
  "+": () => zoomTo(view.zoom * 2),
  0: fit,
  1: () => zoomTo(1),
  Escape: () => viewer.close(),
};
viewer.addEventListener("click", (event) => actions[event.target.dataset.key]?.());
addEventListener("keydown", (event) => {
  const ours = viewer.open && event.target !== strength && !(event.ctrlKey || event.metaKey);
  if (ours) actions[event.key]?.();
});
viewer.addEventListener("close", () => !viewer.open && history.state?.viewer && history.back());
addEventListener("popstate", () => history.state?.viewer || viewer.close());
new ResizeObserver(() => viewer.open && arrange()).observe(panes);
strength.addEventListener("input", draw);
panes.addEventListener("dblclick", (event) => zoomAt(event, 3));
panes.addEventListener("wheel", (event) => {
  event.preventDefault();
  zoomAt(event, 2 ** (-event.deltaY / 300));
});

const fingers = new Map();
panes.addEventListener("pointerdown", (event) => {
  event.target.setPointerCapture(event.pointerId);
  fingers.set(event.pointerId, event);
});
panes.addEventListener("lostpointercapture", (event) => fingers.delete(event.pointerId));
panes.addEventListener("pointermove", (event) => {
  const last = fingers.get(event.pointerId);
  if (!last) return;
  fingers.set(event.pointerId, event);
  view.x -= (event.x - last.x) / view.zoom / fingers.size;
  view.y -= (event.y - last.y) / view.zoom / fingers.size;
  const other = [...fingers.values()].find((finger) => finger !== event);
  const gap = (finger) => Math.hypot(finger.x - other.x, finger.y - other.y) || 1;
  if (other) zoomAt(event, gap(event) / gap(last));
  draw();
});
