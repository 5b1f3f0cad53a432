export default {
  props: ["rows", "selected"],
  emits: ["pick", "act"],
  template: `
    <ul class="rows">
      <li v-for="row in rows" :key="row.key" :class="{ selected: row.key === selected }">
        <button class="pick" @click="$emit('pick', row.key)">
          <i v-if="row.colour" class="dot" :style="{ background: row.colour }"></i>
          <span><b>{{ row.title }}</b><small v-if="row.detail">{{ row.detail }}</small></span>
          <q-icon v-if="row.reviewed" name="check_circle" />
        </button>
        <button v-if="row.action" class="act" @click="$emit('act', row.key)">{{ row.action }}</button>
      </li>
    </ul>`,
  watch: {
    async selected() {
      await this.$nextTick();
      const row = this.$el.querySelector(".selected"), list = this.$el;
      if (!row) return;
      // Only the list scrolls: on a narrow screen the page would move away from the photo.
      const lowest = row.offsetTop + row.offsetHeight - list.clientHeight;
      list.scrollTop = Math.min(row.offsetTop, Math.max(list.scrollTop, lowest));
    },
  },
};
