import { el } from './dom.js';
import { focusHeading } from './parts.js';

/**
 * Opens a dialog for work of several steps, which cannot be closed while `isBusy()`.
 * The dialog outlasts the view that opened it. Its signal ends when it closes.
 */
export function modal(title, content, isBusy = () => false) {
  const ended = new AbortController();
  const node = el(
    'dialog',
    { class: 'steps', 'aria-label': title, cancel: (event) => isBusy() && event.preventDefault() },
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
  document.body.append(node);
  node.showModal();
  return { close: () => node.close(), signal: ended.signal };
}
