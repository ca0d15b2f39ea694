import { el, fill } from './dom.js';
import { focusHeading } from './parts.js';

/** Says how far a search has got, with a button that stops it while it runs. */
export function searchProgress(stop) {
  const text = el('span', { role: 'status' });
  const button = el('button', { type: 'button', click: stop }, 'Stop');
  const node = el('div', { class: 'search-progress', hidden: true }, text, button);

  function show(words, isRunning) {
    if (!isRunning && document.activeElement === button) focusHeading();
    fill(text, words);
    node.hidden = !words;
    node.classList.toggle('running', isRunning);
    button.hidden = !isRunning;
  }

  return { node, running: (words) => show(words, true), rested: (words) => show(words, false) };
}
