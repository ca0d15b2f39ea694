// Paths as the relay lists them, such as body.items[any].sku, where a backslash makes a character literal.
const STEP = /\[(\w+)\]|((?:\\.|[^.[\]\\])+)/gs;

/** Each step is `{name}` or `{item}`. */
export const stepsOf = (path) =>
  [...path.matchAll(STEP)].map(([, item, name]) => (item ? { item } : { name: name.replace(/\\(.)/gs, '$1') }));

/** The values that a document has at a path. */
export function valuesAt(document, path) {
  const enter = (value, { name }) => {
    if (name === undefined) return Array.isArray(value) ? value : [];
    return value !== null && typeof value === 'object' && Object.hasOwn(value, name) ? [value[name]] : [];
  };
  return stepsOf(path).reduce((values, step) => values.flatMap((value) => enter(value, step)), [document]);
}

/** A path as the page shows it, and as the search box takes it. */
export const shortPath = (path) => path.replace(/^properties\.(?=headers[.[]|(correlation|message)_id$)/, '');
