// Draws what the server sends, and reports clicks in the photo's px. It measures nothing.
import { leaflet as L } from "nicegui-leaflet";

const MAX_ZOOM = 5; // a pixel is then 32 px wide
const CLICK_PX = 12; // on the screen: how far off a click may be
const MIN_REACH_PX = 3; // in the photo
const MAX_LABELS = 10; // of the worst cracks in view
const MAX_LETTERS = 28; // of a note on the photo
const SCALE_BAR_PX = 140; // at most
const POINT = 4; // numbers in a line for each point: x, y, the width in px and in the photo's unit
const DRAFT = "#22d3ee", INK = "#111827";
const latLng = ([x, y]) => [y, x];

// The part of a crack that is in view, as one path for each width, as finely as the screen shows.
function pathsByWidth(lines, zoom, view) {
  const paths = new Map(), step = POINT * Math.max(1, Math.floor(1.5 / zoom));
  const [left, top, right, bottom] = [view.getWest(), view.getSouth(), view.getEast(), view.getNorth()];
  for (const line of lines) {
    let last = null;
    for (let from = 0; from < line.length - POINT; from += step) {
      const to = Math.min(from + step, line.length - POINT);
      const x = line[to], y = line[to + 1], reach = line[to + 2] + step;
      const width = Math.round(2 * line[to + 2] * zoom) / 2;
      if (x + reach < left || x - reach > right || y + reach < top || y - reach > bottom) {
        last = null;
        continue;
      }
      if (!paths.has(width)) paths.set(width, new Path2D());
      if (width !== last) paths.get(width).moveTo(line[from], line[from + 1]);
      paths.get((last = width)).lineTo(x, y);
    }
  }
  return paths;
}

function pathOf(points, closed) {
  const path = new Path2D();
  for (const [x, y] of points) path.lineTo(x, y);
  if (closed) path.closePath();
  return path;
}

// The crack whose edge is nearest to a place and within reach, with its width there.
function widthAt(cracks, [x, y], reach) {
  let found = null;
  for (const crack of cracks) {
    for (const line of crack.lines) {
      for (let at = 0; at < line.length; at += POINT) {
        const gap = Math.hypot(line[at] - x, line[at + 1] - y);
        if (gap <= reach + line[at + 2] / 2 && !(found?.gap < gap)) found = { gap, crack, width: line[at + 3] };
      }
    }
  }
  return found;
}

function onSurface(homography, [x, y]) {
  const [u, v, w] = homography.map(([a, b, c]) => a * x + b * y + c);
  return [u / w, v / w];
}

export default {
  props: ["photo", "about", "draft", "selected", "outline"],
  emits: ["ready", "place", "finish"],
  template: `
    <div class="photo-view">
      <div ref="map" class="map"></div>
      <output ref="readout" class="readout"></output>
      <output v-if="bar" class="scale-bar"><i :style="{ width: bar.px + 'px' }"></i>{{ bar.label }}</output>
      <output v-if="local" class="local" :style="local.style">{{ local.label }}</output>
    </div>`,
  data: () => ({ bar: null, local: null }),
  watch: {
    photo: "open", about: "redraw", draft: "redraw", selected: "redraw", outline: "redraw",
  },
  async mounted() {
    const href = import.meta.resolve("nicegui-leaflet/leaflet/leaflet.css");
    await new Promise((onload) =>
      document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href, onload })),
    );
    // Pixel centres are whole numbers, and y runs downwards.
    const crs = { ...L.CRS.Simple, transformation: new L.Transformation(1, 0.5, 1, 0.5) };
    this.map = L.map(this.$refs.map, {
      crs, minZoom: -12, maxZoom: MAX_ZOOM, zoomSnap: 0, wheelPxPerZoomLevel: 50, center: [0, 0], zoom: 0,
      attributionControl: false, doubleClickZoom: false, fadeAnimation: false, boxZoom: false,
    });
    this.canvas = document.createElement("canvas");
    this.layer = L.svgOverlay(this.canvas, this.map.getBounds()).addTo(this.map);
    this.map.on("zoomanim zoomend", ({ type }) => (this.isZooming = type === "zoomanim"));
    this.map.on("moveend", () => this.draw());
    this.map.on("click", ({ latlng, originalEvent }) => {
      if (originalEvent.detail > 1) return this.$emit("finish");
      const place = [latlng.lng, latlng.lat], reach = Math.max(MIN_REACH_PX, CLICK_PX / 2 ** this.map.getZoom());
      if (this.photo) this.$emit("place", { place, reach, crack: widthAt(this.about.cracks, place, reach)?.crack.key });
    });
    this.map.on("mousemove", ({ latlng }) => this.read(latlng));
    this.map.on("mouseout movestart", () => this.read());
    new ResizeObserver(() => this.map.invalidateSize()).observe(this.$el);
    const waiting = setInterval(() => {
      if (!window.socket?.id) return;
      clearInterval(waiting);
      this.$emit("ready");
    }, 20);
  },
  methods: {
    open() {
      const photo = this.about.tiles;
      this.tiles?.remove();
      if (!photo) return;
      this.bounds = L.latLngBounds([-0.5, -0.5], [photo.height - 0.5, photo.width - 0.5]);
      this.tiles = L.tileLayer(`tiles/${this.photo}/{z}/{x}/{y}`, {
        tileSize: photo.side, bounds: this.bounds, minZoom: -12, maxZoom: MAX_ZOOM, maxNativeZoom: 0,
        updateWhenZooming: false,
      });
      this.fit();
      this.tiles.addTo(this.map);
    },
    fit() {
      if (!this.photo) return;
      if (this.isZooming) return void this.map.once("zoomend", this.fit); // Leaflet would ignore it
      this.map.setMinZoom(-12);
      this.map.fitBounds(this.bounds, { animate: false, padding: [12, 12] });
      this.map.options.minZoom = Math.min(this.map.getZoom(), 0) - 1;
    },
    look(places) {
      if (places.length) this.map.fitBounds(places.map(latLng), { animate: false, padding: [60, 60], maxZoom: 3 });
    },
    lookAtCrack({ lines }) {
      this.look(lines.flatMap((line) => line.flatMap((x, at) => (at % POINT ? [] : [[x, line[at + 1]]]))));
    },
    redraw() {
      cancelAnimationFrame(this.frame);
      this.frame = requestAnimationFrame(() => this.draw());
    },
    read(at) {
      const zoom = 2 ** this.map.getZoom(), place = at ? ` · x ${Math.round(at.lng)}, y ${Math.round(at.lat)}` : "";
      this.pointer = at;
      this.$refs.readout.textContent = `${Math.round(100 * zoom)}%${place}`;
      const traced = at && this.photo ? this.about.cracks.filter((crack) => crack.action) : [];
      const found = at && widthAt(traced, [at.lng, at.lat], CLICK_PX / zoom);
      if (!found) return (this.local = null);
      const { x, y } = this.map.latLngToContainerPoint(at), { unit } = this.about;
      const width = found.width.toFixed(unit === "mm" && found.width < 1 ? 2 : 1);
      const side = x > this.$el.clientWidth / 2 ? { right: `${this.$el.clientWidth - x + 14}px` } : { left: `${x + 14}px` };
      this.local = { label: `${found.crack.key} is ${width} ${unit} here`, style: { ...side, top: `${y + 14}px` } };
    },
    // Under perspective it holds for the middle of the view.
    scaleBar(zoom) {
      const { homography, unit } = this.about, { lng, lat } = this.map.getCenter();
      const [x, y] = [Math.min(Math.max(lng, 0), this.about.tiles.width), Math.min(Math.max(lat, 0), this.about.tiles.height)];
      const [[a, b], [c, d]] = [onSurface(homography, [x, y]), onSurface(homography, [x + 1, y])];
      const perPx = Math.hypot(c - a, d - b) / zoom, power = 10 ** Math.floor(Math.log10(SCALE_BAR_PX * perPx));
      const size = Number((power * ([5, 2].find((each) => each * power <= SCALE_BAR_PX * perPx) ?? 1)).toPrecision(1));
      const where = homography[2][0] || homography[2][1] ? " in the middle" : "";
      return { px: size / perPx, label: `${size} ${unit}${where}` };
    },
    draw() {
      const { about: overlay, outline, draft, selected } = this;
      const view = this.map.getBounds().pad(0.1), zoom = 2 ** this.map.getZoom();
      const [left, top, dense] = [view.getWest(), view.getSouth(), zoom * devicePixelRatio];
      this.canvas.width = Math.round((view.getEast() - left) * dense);
      this.canvas.height = Math.round((view.getNorth() - top) * dense);
      this.layer.setBounds(view);
      this.$refs.map.dataset.pixels = zoom >= 3;
      this.$refs.map.style.cursor = draft.aiming ? "crosshair" : "";
      this.read(this.pointer);
      this.bar = this.photo && this.scaleBar(zoom);
      if (!this.photo) return;
      const pen = this.canvas.getContext("2d");
      pen.setTransform(dense, 0, 0, dense, -left * dense, -top * dense);
      pen.lineCap = pen.lineJoin = "round";
      const stroke = (path, colour, screenPx, dashes = []) => {
        Object.assign(pen, { strokeStyle: colour, lineWidth: screenPx / zoom });
        pen.setLineDash(dashes.map((dash) => dash / zoom));
        pen.stroke(path);
      };
      const fill = (path, colour) => Object.assign(pen, { fillStyle: colour }).fill(path);
      // A broad stroke with its middle taken out, so that the crack itself stays in sight.
      const air = Math.max(0, 5 - 1.25 * zoom), drafted = draft.crack ? [draft.crack] : [];
      const [standing, rejected] = outline ? [overlay.cracks, overlay.rejected] : [[], []];
      const all = [...rejected, ...standing, ...drafted];
      const paths = new Map(all.map((crack) => [crack, pathsByWidth(crack.lines, zoom, view)]));
      const band = (cracks, colour, more) => {
        for (const crack of cracks) {
          for (const [width, path] of paths.get(crack)) stroke(path, colour ?? crack.outline, width + air + more);
        }
      };
      const chosen = standing.filter((crack) => crack.key === selected);
      for (const corners of outline ? overlay.outlines : []) stroke(pathOf(corners, true), "#ffffff70", 1, [4, 6]);
      for (const [colour, line] of outline ? overlay.growth : []) stroke(pathOf(line), `${colour}80`, 22);
      band(rejected, "#475569", 4);
      band(rejected, "#cbd5e1", 2);
      band(chosen, "white", 8);
      band(standing.toReversed(), null, 3.5);
      band(drafted, DRAFT, 3.5);
      pen.globalCompositeOperation = "destination-out";
      band(all, "black", 0);
      pen.globalCompositeOperation = "source-over";
      if (outline) {
        const unassessed = new Path2D(), hatch = new Path2D(), height = this.canvas.height / dense;
        for (const [x, y, right, bottom] of overlay.unassessed) unassessed.rect(x - 0.5, y - 0.5, right - x, bottom - y);
        for (let x = left - height; x < view.getEast() && overlay.unassessed.length; x += 12 / zoom) {
          hatch.addPath(pathOf([[x, top + height], [x + height, top]]));
        }
        pen.save();
        pen.clip(unassessed);
        stroke(hatch, "#d08bffb0", 1);
        pen.restore();
        for (const path of overlay.excluded.map((corners) => pathOf(corners, true))) {
          fill(path, "#111827a0");
          stroke(path, "white", 1.5, [6, 5]);
        }
      }
      const marked = outline ? overlay.edits.filter((edit) => edit.mark) : [];
      for (const { places } of marked) stroke(pathOf(places, places.length > 2), "white", 1.5, [6, 5]);
      if (!draft.crack) stroke(pathOf(draft.places, draft.places.length > 2), DRAFT, 2, [6, 5]);

      // The rest keeps its size on the screen.
      pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
      pen.setLineDash([]);
      Object.assign(pen, { font: "600 12px system-ui, sans-serif", textBaseline: "middle", lineWidth: 2 });
      const onScreen = ([x, y]) => [(x - left) * zoom, (y - top) * zoom], taken = [];
      const ring = (at, colour) => {
        const path = new Path2D();
        path.arc(...onScreen(at), 5, 0, 7);
        Object.assign(pen, { strokeStyle: INK, lineWidth: 4 }).stroke(path);
        Object.assign(pen, { strokeStyle: colour, lineWidth: 2 }).stroke(path);
      };
      const shown = this.map.getBounds();
      const [low, high] = [onScreen([shown.getWest(), shown.getSouth()]), onScreen([shown.getEast(), shown.getNorth()])];
      const tag = (at, label, back, ink) => {
        const [x, y] = onScreen(at), width = pen.measureText(label).width + 12;
        const fits = ([a, b]) => a >= low[0] && a + width <= high[0] && b >= low[1] && b + 20 <= high[1];
        const free = ([a, b]) => taken.every(([c, d, w]) => a > c + w || c > a + width || Math.abs(b - d) > 21);
        const corners = [x + 12, x - 12 - width].flatMap((a) => [[a, y - 32], [a, y + 12]]);
        const corner = corners.filter(fits).find(free);
        if (!corner) return;
        taken.push([...corner, width]);
        const leader = pathOf([[x, y], [corner[0] + (corner[0] > x ? 3 : width - 3), corner[1] + (corner[1] > y ? 3 : 17)]]);
        Object.assign(pen, { strokeStyle: back, lineWidth: 1 }).stroke(leader);
        const path = new Path2D();
        path.roundRect(...corner, width, 20, 5);
        fill(path, back);
        Object.assign(pen, { fillStyle: ink }).fillText(label, corner[0] + 6, corner[1] + 10.5);
      };
      for (const { at, label } of drafted) tag(at, label, DRAFT, INK);
      for (const { places, mark } of marked) {
        tag(places[0], mark.length > MAX_LETTERS ? `${mark.slice(0, MAX_LETTERS - 1)}…` : mark, "white", INK);
        for (const at of places) ring(at, "white");
      }
      // A label points at a diamond: a place where the crack has the width that it is judged by.
      const inView = standing.filter((crack) => shown.contains(latLng(crack.at)));
      for (const crack of new Set([...inView.filter((each) => each.key === selected), ...inView.slice(0, MAX_LABELS)])) {
        tag(crack.at, crack.label, "#111827d8", "white");
        const [x, y] = onScreen(crack.at), diamond = pathOf([[x - 6, y], [x, y - 6], [x + 6, y], [x, y + 6]], true);
        Object.assign(pen, { strokeStyle: INK, lineWidth: 3.5 }).stroke(diamond);
        Object.assign(pen, { strokeStyle: "white", lineWidth: 1.5 }).stroke(diamond);
      }
      for (const at of draft.places) ring(at, DRAFT);
    },
  },
};
