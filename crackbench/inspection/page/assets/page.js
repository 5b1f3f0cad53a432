// The page round the photo. It collects clicks, keys and answers, and shows what the server replies.
import PhotoView from "photo_view";
import QuestionBox from "question_box";
import RowList from "row_list";
import { TOOLS } from "tool_list";

const PAGE_ROWS = 50, MAX_CRACK_ROWS = 200;
const POLL_MS = 1000; // for what another tab or program has changed
const PROJECT = { project: "Project", firm: "Firm", inspector: "Inspector", date: "Date, if not that of the photos" };
const KEYS = {
  R: "Mark as reviewed, and go on",
  "N, B": "Next photo, and back",
  W: "Zoom to the next crack",
  Delete: "Reject the selected crack",
  O: "Outline on and off",
  F: "Fit the photo",
  M: "Snapping on and off",
  Enter: "Finish a line or a region",
  Backspace: "Take back a click",
  Esc: "Cancel",
  "Ctrl+Z, Ctrl+Y": "Undo and redo in this tab",
  ...Object.fromEntries(TOOLS.map((tool) => [tool.key.toUpperCase(), tool.label])),
};

// A layout without Latin letters gives the letter at that place on a US keyboard.
const keyOf = ({ key, code }) => (/^Key/.test(code) && !/^[ -~]$/.test(key) ? code.slice(3) : key).toLowerCase();

const tell = (message, type) => void Quasar.Notify.create({ message, type, position: "top" });

const Button = {
  props: ["icon", "label"],
  template: `<button type="button" class="button"><q-icon :name="icon" />{{ label }}</button>`,
};

export default {
  components: { PhotoView, QuestionBox, RowList, VButton: Button },
  emits: ["call"],
  template: `
    <div class="review">
      <header class="bar">
        <span class="name">Review of {{ name }}</span>
        <span class="status">{{ photos.filter((photo) => photo.reviewed && !photo.isMap).length }} of {{ photos.filter((photo) => !photo.isMap).length }} photos reviewed</span>
        <v-button icon="keyboard" label="Keys" @click="tellKeys" />
        <v-button icon="badge" label="Project" @click="askProject" />
        <v-button icon="school" label="Training set" @click="writeTrainingSet" />
        <a class="button" href="survey/survey.xlsx" target="_blank"><q-icon name="grid_on" />Workbook</a>
        <a class="button" href="survey/report.pdf" target="_blank"><q-icon name="picture_as_pdf" />PDF</a>
        <a class="button main" href="survey/report.html" target="_blank"><q-icon name="description" />Report</a>
        <div v-if="failure" class="failure" role="alert">The survey's files have changed, and cannot be read. {{ failure }}</div>
      </header>
      <nav class="photos">
        <div class="heading">{{ photos[0]?.isMap ? "Maps and photos" : "Photos" }}, the worst first</div>
        <input v-model="sought" type="search" placeholder="Find a photo" @input="page = 1"
          @keydown.enter="openFirst" @keydown.esc="$event.target.blur()">
        <row-list :rows="photoRows" :selected="current" @pick="act('go', $event)" />
        <q-pagination v-if="pages > 1" v-model="page" class="repeats" input :max="pages" />
        <div v-if="notMeasured" class="heading">{{ notMeasured }} not measured: see the report</div>
      </nav>
      <section class="stage">
        <div class="tools">
          <v-button v-for="each in tools" :icon="each.icon" :label="each.label" :class="{ on: each === tool }"
            :title="each.label + ' (' + each.key.toUpperCase() + ')'" @click="choose(each)" />
          <v-button icon="undo" label="Undo" title="Undo (Ctrl+Z)" class="apart" @click="undo" />
          <v-button icon="redo" label="Redo" title="Redo (Ctrl+Y)" @click="act('redo')" />
          <v-button icon="visibility" label="Outline" title="Outline (O)" :class="{ on: outline }" @click="outline = !outline" />
          <v-button icon="fit_screen" label="Fit" title="Fit (F)" @click="$refs.view.fit()" />
        </div>
        <photo-view ref="view" :photo="about.tiles && current" :about="about" :draft="draft" :selected="selected"
          :outline="outline" @ready="start" @place="click" @finish="finish" />
        <div class="foot">
          <span class="hint">{{ hint }} {{ canFinish ? "Press Enter to finish." : "" }}</span>
          <v-button v-if="tool.previews" :icon="snaps ? 'check_box' : 'check_box_outline_blank'" label="Snap"
            title="Follow the dark line between the clicks (M)" :aria-pressed="snaps" @click="snaps = !snaps" />
          <v-button v-if="canFinish" icon="done" label="Finish" @click="finish" />
          <v-button icon="chevron_left" aria-label="Back" class="repeats" @click="act('turn', -1)" />
          <v-button icon="chevron_right" aria-label="Next" class="repeats" @click="act('turn', 1)" />
          <v-button icon="check_circle" :label="about.reviewed ? 'Reviewed' : 'Mark as reviewed'" class="main"
            :class="{ done: about.reviewed }" @click="act('review', current, !about.reviewed)" />
        </div>
      </section>
      <aside class="side">
        <div class="about">
          <div class="title">{{ about.name }}</div>
          <div v-if="about.verdict" class="verdict" :style="{ background: about.colour }">{{ about.verdict }}</div>
          <div v-if="about.change" class="change">{{ about.change }}</div>
          <div v-if="pair" class="pair">
            <figure v-for="(source, name) in pair.images"><img :src="source" :alt="name"><figcaption>{{ name }}</figcaption></figure>
            <small>{{ pair.text }}</small><small>{{ pair.history }}</small>
          </div>
          <div class="facts">{{ about.facts }}</div>
          <div class="remarks" :key="about.name"><div v-for="remark in about.remarks" class="remark">{{ remark }}</div></div>
        </div>
        <div class="heading">Cracks, the worst first</div>
        <row-list class="cracks" :rows="crackRows" :selected="selected" @pick="lookAt" @act="act('reject', current, $event)" />
        <table>
          <thead><tr><th>Length by width</th><th>Photo</th><th>Survey</th></tr></thead>
          <tbody><tr v-for="row in about.lengths"><td v-for="cell in row">{{ cell }}</td></tr></tbody>
        </table>
        <div class="heading">Edits</div>
        <row-list class="edits" :rows="about.edits" @pick="lookAtEdit" @act="act('remove', current, $event)" />
      </aside>
      <question-box v-if="question" v-bind="question" @close="question = null" />
    </div>`,
  data: () => ({
    name: "", photos: [], notMeasured: 0, failure: "", project: {}, current: "", about: {}, // from the server
    tools: TOOLS, tool: TOOLS[0], places: [], reach: 0, snaps: true, preview: null, question: null,
    matched: null, pair: null, selected: null, outline: true, sought: "", page: 1,
  }),
  computed: {
    found() {
      return this.photos.filter((photo) => photo.title.toLowerCase().includes(this.sought.toLowerCase()));
    },
    pages() {
      return Math.ceil(this.found.length / PAGE_ROWS);
    },
    photoRows() {
      return this.found.slice((Math.min(this.page, this.pages) - 1) * PAGE_ROWS).slice(0, PAGE_ROWS);
    },
    crackRows() {
      return this.about.cracks?.filter((crack, place) => place < MAX_CRACK_ROWS || crack.key === this.selected);
    },
    hint() {
      if (this.matched) return `Open the other photo, and click the same ${this.matched[1].length} spots in the same order.`;
      return this.tool.hints[this.places.length] ?? this.tool.hints.at(-1);
    },
    // The crack that is shown before and after.
    compared() {
      const crack = this.selected ?? this.about.cracks?.[0]?.key;
      return this.about.change && crack ? [this.current, crack] : null;
    },
    clicks() {
      return { places: this.places, reach_px: this.reach, snaps: this.snaps };
    },
    draft() {
      return { places: this.question?.places ?? this.places, crack: this.preview, aiming: this.tool !== TOOLS[0] };
    },
    canFinish() {
      return this.tool.openEnded && this.places.length >= this.tool.hints.length;
    },
  },
  watch: {
    current(key) {
      Object.assign(this, { places: [], selected: null });
      this.page = Math.max(0, Math.floor(this.found.findIndex((photo) => photo.key === key) / PAGE_ROWS)) + 1;
      history.replaceState(null, "", `?photo=${key}`);
    },
    async compared(compared) {
      const pair = compared && (await this.call("pair", ...compared).catch(() => null));
      if (compared === this.compared) this.pair = pair;
    },
    async clicks(clicks) {
      const crack = this.tool.previews && this.canFinish && (await this.act("preview", this.current, clicks));
      if (clicks === this.clicks) this.preview = crack;
    },
  },
  mounted() {
    Object.assign(this, { calls: 0, waiting: new Map() });
    document.addEventListener("click", this.filterClick, true);
    document.addEventListener("keydown", this.press);
  },
  methods: {
    call(name, ...values) {
      this.$emit("call", { number: ++this.calls, name, values });
      return new Promise((resolve, reject) => this.waiting.set(this.calls, { resolve, reject }));
    },
    reply(number, { result, fault }, news) {
      // Frozen, so that Vue does not watch each point of each crack.
      for (const [name, value] of Object.entries(news)) this[name] = Object.freeze(value);
      fault ? this.waiting.get(number).reject(fault) : this.waiting.get(number).resolve(result);
      this.waiting.delete(number);
    },
    // A call whose refusal or message is shown.
    async act(...call) {
      const result = await this.call(...call).catch((fault) => tell(fault, "negative"));
      return result && typeof result === "string" ? tell(result) : result;
    },
    async start() {
      await this.act("go", new URLSearchParams(location.search).get("photo") ?? "");
      const pause = (times) => new Promise((resolve) => setTimeout(resolve, times * POLL_MS));
      for (;;) {
        await pause(1);
        await Promise.race([this.act("poll"), pause(60)]); // a lost connection may lose a reply
      }
    },
    choose(tool) {
      Object.assign(this, { tool, places: [], matched: null });
    },
    click({ place, reach, crack }) {
      if (this.tool === TOOLS[0]) return (this.selected = crack);
      Object.assign(this, { places: [...this.places, place], reach });
      if (!this.tool.openEnded) this.finish();
    },
    finish() {
      const { tool, current, about } = this, clicks = { ...this.clicks }, [place] = clicks.places;
      if (clicks.places.length < tool.hints.length) return;
      this.places = [];
      if (tool.label === "Apart") return this.act("apart", current, place);
      if (tool.label === "Match") return this.match([current, clicks.places]);
      if (!tool.questions) return this.act("use", current, tool.label, clicks);
      const pin = tool.pinned && this.pinAt(place);
      if (pin) Object.assign(clicks, { places: pin.places, reach_px: 0 });
      else if (tool.pinned && [about.tiles.width, about.tiles.height].some((side, k) => Math.abs(place[k] + 0.5 - side / 2) > side / 2)) {
        return tell("That is outside the photo. Click in it.", "negative");
      }
      this.question = {
        title: tool.label, places: clicks.places,
        fields: tool.questions.map((label) => [label, pin ? tool.pinned(pin.mark) : ""]),
        save: (answers) => this.call("use", current, tool.label, clicks, ...answers),
      };
    },
    match(side) {
      const first = this.matched;
      this.matched = first ? null : side;
      if (first) this.act("match", first, side);
    },
    // The reading or the note, whichever the tool makes, that a click means.
    pinAt([x, y]) {
      const gap = ({ places: [[u, v]] }) => Math.hypot(u - x, v - y);
      const near = this.about.edits.filter((edit) => edit.kind === this.tool.label && gap(edit) <= this.reach);
      return near.sort((one, other) => gap(one) - gap(other))[0];
    },
    undo() {
      this.places.length ? (this.places = this.places.slice(0, -1)) : this.act("undo");
    },
    tellKeys() {
      this.question = { title: "Keys", table: KEYS };
    },
    askProject() {
      const names = Object.keys(PROJECT), offered = this.project;
      // Only the changes are sent, since another tab may have changed the rest.
      const save = async (answers, logo) => {
        const changes = names.map((name, k) => [name, answers[k]]).filter(([name, text]) => text !== offered[name]);
        const body = new FormData();
        if (logo !== undefined) changes.push(["logo", ""]);
        if (logo) body.set("logo", logo);
        body.set("changes", JSON.stringify(Object.fromEntries(changes)));
        const response = await fetch("project", { method: "POST", body });
        if (!response.ok) throw await response.text();
        await this.call("poll");
      };
      const fields = names.map((name) => [PROJECT[name], offered[name]]);
      this.question = { title: "On the report", fields, asksLogo: true, hasLogo: Boolean(offered.logo), save };
    },
    async writeTrainingSet() {
      tell("Writing the training set…");
      const [photos, code] = (await this.act("train")) ?? [];
      const text = `It holds ${photos} reviewed photo${photos > 1 ? "s" : ""}. To learn from it, run:`;
      if (code) this.question = { title: "Training set", text, code };
    },
    filterClick(event) {
      // By the second click of a double click, another row or photo may lie under the pointer.
      if (event.detail > 1 && !event.target.closest(".repeats, .map")) {
        event.stopPropagation();
        event.preventDefault();
      }
      // A clicked button would otherwise take the next Enter, and the search box the next key.
      if (event.detail && !event.target.closest("input, .q-dialog, .map")) document.activeElement.blur();
    },
    press(event) {
      const key = keyOf(event), isOnButton = key === "enter" && event.target.closest("button, a");
      if (event.repeat || event.altKey || isOnButton || this.question || event.target.closest("input")) return;
      const act = (...call) => () => this.act(...call), redo = act("redo");
      const steps = event.ctrlKey || event.metaKey ? { z: event.shiftKey ? redo : this.undo, y: redo } : {
        ...Object.fromEntries(TOOLS.map((tool) => [tool.key, () => this.choose(tool)])),
        r: act("review", this.current, true), n: act("turn", 1), b: act("turn", -1),
        delete: act("reject", this.current, this.selected), enter: this.finish, w: this.lookOn, "?": this.tellKeys,
        backspace: () => (this.places = this.places.slice(0, -1)), f: this.$refs.view.fit,
        m: () => (this.snaps = !this.snaps), o: () => (this.outline = !this.outline),
        escape: () => { this.selected = null; this.choose(this.places.length ? this.tool : TOOLS[0]); },
      };
      if (!steps[key]) return;
      event.preventDefault();
      steps[key]();
    },
    openFirst(event) {
      event.target.blur();
      if (this.found.length) this.act("go", this.found[0].key);
    },
    lookAt(key) {
      this.selected = key;
      this.$refs.view.lookAtCrack(this.about.cracks.find((crack) => crack.key === key));
    },
    lookOn() {
      const keys = this.about.cracks?.map((crack) => crack.key) ?? [];
      if (keys.length) this.lookAt(keys[(keys.indexOf(this.selected) + 1) % keys.length]);
    },
    lookAtEdit(key) {
      this.$refs.view.look(this.about.edits.find((edit) => edit.key === key).places);
    },
  },
};
