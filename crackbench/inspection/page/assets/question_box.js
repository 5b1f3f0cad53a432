// A dialog that asks for some `fields` until `save` accepts them, or tells something. A click beside it does nothing.
export default {
  props: ["title", "text", "code", "table", "fields", "asksLogo", "hasLogo", "save"],
  inheritAttrs: false,
  emits: ["close"],
  template: `
    <q-dialog :model-value="true" transition-duration="0" no-refocus no-backdrop-dismiss @update:model-value="$emit('close')">
      <q-card class="question">
        <form @submit.prevent="submit">
          <div class="title">{{ title }}</div>
          <div v-if="text">{{ text }}</div>
          <div v-if="code" class="code">{{ code }}</div>
          <div v-if="table" class="keys"><template v-for="(words, key) in table"><div>{{ key }}</div><div>{{ words }}</div></template></div>
          <q-input v-for="([label], k) in fields" v-model="answers[k]" :label="label" outlined :autofocus="k === 0" />
          <label v-if="asksLogo" class="logo">
            {{ hasLogo ? "Another logo" : "The firm's logo" }}
            <input type="file" accept="image/*" @change="logo = $event.target.files[0]">
          </label>
          <q-checkbox v-if="hasLogo && !logo" v-model="keepsLogo" label="Keep the logo" />
          <div v-if="fault" class="fault">{{ fault }}</div>
          <div class="buttons">
            <q-btn flat no-caps color="primary" :label="save ? 'Cancel' : 'Close'" @click="$emit('close')" />
            <q-btn v-if="save" unelevated no-caps color="primary" label="Save" type="submit" :loading="isBusy" />
          </div>
        </form>
      </q-card>
    </q-dialog>`,
  data() {
    return { answers: this.fields?.map(([, offered]) => offered), logo: undefined, keepsLogo: true, fault: "", isBusy: false };
  },
  methods: {
    async submit({ target: form }) {
      if (this.isBusy) return;
      this.isBusy = true;
      try {
        const answers = this.answers.map((answer) => answer.replace(/^ +| +$/g, ""));
        await this.save(answers, this.logo ?? (this.keepsLogo ? undefined : null));
        this.$emit("close");
      } catch (fault) {
        Object.assign(this, { fault: String(fault), isBusy: false });
        form.querySelector("input").focus(); // Quasar moves the focus to the button on Enter
      }
    },
  },
};
