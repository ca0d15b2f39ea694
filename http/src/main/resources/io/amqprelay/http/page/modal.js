import { el } from './dom.js';
import { focusHeading } from './parts.js';

/**
 * Opens a dialog, which cannot be closed while `isBusy()`. Its signal ends when it closes.
 * The dialog outlasts the view that opened it, unless its `parent` is a part of that view.
 */
export function modal(title, content, { isBusy = () => false, parent = document.body } = {}) {
  const ended = new AbortController();
  const node = el(
    'dialog',
    {
      'aria-label': title,
      cancel: (event) => isBusy() && event.preventDefault(),
      // Neither a key that is held down nor a double click may confirm what its first press has only asked about.
      keydown: (event) =>
        event.key === 'Enter' && event.repeat && event.target.type !== 'textarea' && event.preventDefault(),
      click: (event) => event.detail > 1 && event.target.type === 'submit' && event.preventDefault(),
    },
    el('div', { class: 'stack' }, el('h2', {}, title), ...content),
  );
  node.addEventListener('close', () => {
    // A browser closes a dialog on a second Escape, whatever the page wants.
    if (isBusy()) {
      node.showModal();
      return;
    }
    node.remove();
    if (document.activeElement === document.body) focusHeading();
    ended.abort();
  });
  parent.append(node);
  node.showModal();
  const closed = new Promise((resolve) => ended.signal.addEventListener('abort', () => resolve()));
  return { close: () => node.close(), signal: ended.signal, closed };
}
