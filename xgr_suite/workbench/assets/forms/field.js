// A place in a draft's data. Each scalar there is text: `7`, `true`, `word`, or `"7"` for a string.

export const isMapping = (data) =>
  typeof data === "object" && data !== null && !Array.isArray(data);
export const quoted = (text) => JSON.stringify(text);

/** The words that a scalar holds. */
export function plain(data) {
  if (typeof data !== "string") return data === undefined ? "" : written(data);
  return data.startsWith('"') ? JSON.parse(data) : data;
}

/** Any part of the data as JSON on one line. */
export function written(data) {
  if (Array.isArray(data)) return `[${data.map(written).join(", ")}]`;
  if (isMapping(data)) {
    const pairs = Object.entries(data).map(([key, value]) => `${quoted(key)}: ${written(value)}`);
    return `{${pairs.join(", ")}}`;
  }
  const isLiteral = /^(".*|true|false|null|-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?)$/s.test(data);
  return isLiteral ? data : quoted(data);
}

export class Field {
  /** `expand` turns a short form, such as one word for a list of words, into the long one. */
  constructor(form, parent, key, expand) {
    Object.assign(this, { form, parent, key, expand });
    this.path = parent ? [...parent.path, key] : [];
    // As the server names a place in a fault.
    const part = typeof key === "number" ? `[${key}]` : `.${key}`;
    this.id = parent ? `${parent.id}${part}`.replace(/^\./, "") : "";
  }

  at = (...keys) => keys.reduce((parent, key) => new Field(this.form, parent, key), this);
  long = (expand) => new Field(this.form, this.parent, this.key, expand);
  asList = () => this.long((word) => [word]);

  get raw() {
    if (!this.parent) return this.form.draft.data;
    const around = this.parent.data;
    const isHeld = typeof around === "object" && Object.hasOwn(around, this.key);
    return isHeld ? around[this.key] : undefined;
  }

  get data() {
    if (this.raw === "null") return undefined;
    return this.#isShort() ? this.expand(this.raw) : this.raw;
  }

  get text() {
    return plain(this.data);
  }

  get exists() {
    return this.data !== undefined;
  }

  get keys() {
    return isMapping(this.data) ? Object.keys(this.data) : [];
  }

  get members() {
    const keys = Array.isArray(this.data) ? [...this.data.keys()] : this.keys;
    return keys.map((key) => this.at(key));
  }

  #isShort() {
    return this.expand && typeof this.raw === "string" && this.raw !== "null";
  }

  #expansions() {
    const own = this.#isShort() ? [{ action: "set", path: this.path, value: this.data }] : [];
    return [...(this.parent?.#expansions() ?? []), ...own];
  }

  /** The edits that give it this value. With none, they remove it. */
  edits(value) {
    if (value === undefined && this.raw === undefined) return [];
    const action = value === undefined ? "remove" : "set";
    return [...this.parent.#expansions(), { action, path: this.path, value }];
  }

  set = (value, focus = this.id) => this.form.change(() => this.edits(value), focus);
  remove = () => this.set(undefined, this.parent.id);
  type = (value) => this.form.draft.edit(() => this.edits(value), this.id);

  /** Sets and removes several of its keys as one step. */
  update = (values) =>
    this.form.change(() => {
      const edits = Object.entries(values).flatMap(([key, value]) =>
        this.at(key).edits(value).slice(-1),
      );
      return [...this.#expansions(), ...edits];
    });

  append(value) {
    const next = () => this.at(this.members.length);
    return this.form.change(() => next().edits(value), next().id);
  }

  rename(name) {
    const edit = { action: "rename", path: this.path, value: name };
    return this.form.change(() => [edit], null, [this.id, this.parent.at(name).id]);
  }

  move(by) {
    const other = this.parent.at(this.key + by);
    const edit = { action: "moveUp", path: (by < 0 ? this : other).path };
    return this.form.change(() => [edit], null, [this.id, other.id]);
  }
}
