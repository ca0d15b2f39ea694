import { el } from './dom.js';

/** A choice among the databases that hold messages. Until `offer(names)` is called, it has only the chosen one. */
export function databaseChoice(chosen, attributes) {
  const node = el('select', { name: 'db', ...attributes }, chosen && el('option', {}, chosen));
  let unnamed;

  /** The first name is the relay's message database, which an address need not name. */
  function offer(names) {
    if (unnamed) return;
    [unnamed] = names;
    node.replaceChildren(...[...new Set([...names, chosen ?? unnamed])].map((name) => el('option', { selected: name === chosen }, name)));
  }

  return { node, offer, value: () => (node.value === unnamed ? null : node.value || null) };
}
