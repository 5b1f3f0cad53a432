// Draws what the server sends, and reports clicks in the photo's px. It measures nothing.
import { leaflet as L } from "nicegui-leaflet";

const MOST_ZOOM = 5; // a pixel is then 32 px wide
const CLICK_PX = 12; // on the screen: how far off a click may be
const MOST_LABELS = 10; // of the worst cracks in view
const DRAFT = "#22d3ee", INK = "#111827";
const latLng = ([x, y]) => [y, x];

// The part of a crack that is in view, as one path for each width, as finely as the screen shows.
function pathsByWidth(lines, zoom, view) {
  const paths = new Map(), step = 3 * Math.max(1, Math.floor(1.5 / zoom));
  const [left, top, right, bottom] = [view.getWest(), view.getSouth(), view.getEast(), view.getNorth()];
  for (const line of lines) {
    let last = null;
    for (let from = 0; from < line.length - 3; from += step) {
      const to = Math.min(from + step, line.length - 3);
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

export default {
  template: "<div><div ref='map' class='map'></div><output ref='readout'></output></div>",
  async mounted() {
    const href = import.meta.resolve("nicegui-leaflet/leaflet/leaflet.css");
    await new Promise((onload) =>
      document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href, onload })),
    );
    // Pixel centres are whole numbers, and y runs downwards.
    const crs = { ...L.CRS.Simple, transformation: new L.Transformation(1, 0.5, 1, 0.5) };
    this.map = L.map(this.$refs.map, {
      crs, minZoom: -12, maxZoom: MOST_ZOOM, zoomSnap: 0, wheelPxPerZoomLevel: 50, center: [0, 0], zoom: 0,
      attributionControl: false, doubleClickZoom: false, fadeAnimation: false, boxZoom: false,
    });
    this.state = { outline: true, draft: {}, selected: null };
    this.canvas = document.createElement("canvas");
    this.layer = L.svgOverlay(this.canvas, this.map.getBounds()).addTo(this.map);
    this.map.on("moveend", () => this.draw());
    this.map.on("click", ({ latlng, originalEvent }) => {
      if (originalEvent.detail === 2 && this.state.draft.open) return this.$emit("finish");
      const reach = CLICK_PX / 2 ** this.map.getZoom();
      this.$emit("place", { photo: this.photo?.key, x: latlng.lng, y: latlng.lat, reach });
    });
    this.map.on("mousemove", ({ latlng }) => this.read(latlng));
    new ResizeObserver(() => this.map.invalidateSize()).observe(this.$el);
    const waiting = setInterval(() => {
      if (!window.socket?.id) return;
      clearInterval(waiting);
      this.$emit("ready");
    }, 20);
  },
  methods: {
    close() {
      this.tiles?.remove();
      this.set({ overlay: null });
    },
    open(photo) {
      this.close();
      this.photo = photo;
      this.bounds = L.latLngBounds([-0.5, -0.5], [photo.height - 0.5, photo.width - 0.5]);
      this.tiles = L.tileLayer(`tiles/${photo.key}/{z}/{x}/{y}`, {
        tileSize: photo.tile, bounds: this.bounds, minZoom: -12, maxZoom: MOST_ZOOM, maxNativeZoom: 0,
        updateWhenZooming: false,
      });
      this.fit();
      this.tiles.addTo(this.map);
    },
    fit() {
      this.map.setMinZoom(-12);
      this.map.fitBounds(this.bounds, { animate: false, padding: [12, 12] });
      this.map.options.minZoom = Math.min(this.map.getZoom(), 0) - 1;
    },
    look(corners) {
      this.map.fitBounds(corners.map(latLng), { animate: false, padding: [60, 60], maxZoom: 3 });
    },
    set(changes) {
      Object.assign(this.state, changes);
      this.$refs.map.style.cursor = this.state.draft.aiming ? "crosshair" : "";
      cancelAnimationFrame(this.frame);
      this.frame = requestAnimationFrame(() => this.draw());
    },
    read(at) {
      const place = at ? ` · x ${Math.round(at.lng)}, y ${Math.round(at.lat)}` : "";
      this.$refs.readout.textContent = `${Math.round(100 * 2 ** this.map.getZoom())}%${place}`;
    },
    draw() {
      const { overlay, outline, draft, selected } = this.state;
      const view = this.map.getBounds().pad(0.1), zoom = 2 ** this.map.getZoom();
      const [left, top, dense] = [view.getWest(), view.getSouth(), zoom * devicePixelRatio];
      this.canvas.width = Math.round((view.getEast() - left) * dense);
      this.canvas.height = Math.round((view.getNorth() - top) * dense);
      this.layer.setBounds(view);
      this.$refs.map.dataset.pixels = zoom >= 3;
      this.read();
      if (!overlay) return;
      const pen = this.canvas.getContext("2d");
      pen.setTransform(dense, 0, 0, dense, -left * dense, -top * dense);
      pen.lineCap = pen.lineJoin = "round";
      const stroke = (path, colour, screenPx, dashes = []) => {
        Object.assign(pen, { strokeStyle: colour, lineWidth: screenPx / zoom });
        pen.setLineDash(dashes.map((dash) => dash / zoom));
        pen.stroke(path);
      };
      const fill = (path, colour) => Object.assign(pen, { fillStyle: colour }).fill(path);
      if (outline) {
        // A broad stroke with its middle taken out, so that the crack itself stays in sight.
        const air = Math.max(0, 5 - 1.25 * zoom);
        const all = [...overlay.rejected, ...overlay.cracks];
        const paths = new Map(all.map((crack) => [crack, pathsByWidth(crack.lines, zoom, view)]));
        const band = (cracks, colour, more) => {
          for (const crack of cracks) {
            for (const [width, path] of paths.get(crack)) stroke(path, colour ?? crack.colour, width + air + more);
          }
        };
        const chosen = overlay.cracks.filter((crack) => crack.number === selected);
        band(overlay.rejected, "#475569", 4);
        band(overlay.rejected, "#cbd5e1", 2);
        band(chosen, "white", 8);
        band(overlay.cracks.toReversed(), null, 3.5);
        pen.globalCompositeOperation = "destination-out";
        band(all, "black", 0);
        pen.globalCompositeOperation = "source-over";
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
      if (draft.line) stroke(pathOf(draft.line, draft.closed), DRAFT, 2, draft.dashed ? [6, 5] : []);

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
      if (outline) {
        for (const { at, label } of overlay.pins) {
          tag(at, label, "white", INK);
          ring(at, "white");
        }
        const inView = overlay.cracks.filter((crack) => shown.contains(latLng(crack.at)));
        const named = [...inView.filter((crack) => crack.number === selected), ...inView.slice(0, MOST_LABELS)];
        for (const { at, label } of new Set(named)) tag(at, label, "#111827d8", "white");
      }
      for (const at of draft.places ?? []) ring(at, DRAFT);
    },
  },
};
