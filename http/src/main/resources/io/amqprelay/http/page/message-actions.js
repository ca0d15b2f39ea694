// What can be done with a whole selection: download it, and republish it.
import { key, longCall, request } from './api.js';
import { save } from './body.js';
import { el, fill } from './dom.js';
import { count, counted, unjudgedText } from './format.js';
import { modal } from './modal.js';
import { field, input, line } from './parts.js';
import { sendOptions, sendRun } from './send-run.js';

const NEWLINE = 10;

async function download(selection) {
  const report = el('div', { class: 'stack report', role: 'status' }, line('muted', 'Counting…'));
  const close = el('button', { type: 'button', click: () => dialog.close() }, 'Cancel');
  const start = el('button', { type: 'button', class: 'primary', hidden: true });
  const about = line('muted', 'The file is NDJSON, oldest first, as amqp-relay import reads it.');
  const dialog = modal('Download the selection', [about, report, el('div', { class: 'buttons' }, close, start)]);
  const { signal } = dialog;

  async function fetchAll(expected, leftOut) {
    start.hidden = true;
    close.focus();
    let lines = 0;
    const counter = new TransformStream({
      transform(chunk, out) {
        for (let at = chunk.indexOf(NEWLINE); at >= 0; at = chunk.indexOf(NEWLINE, at + 1)) lines += 1;
        fill(report, line('', `Read ${count(lines)} of ${counted(expected, 'message')}…`));
        out.enqueue(chunk);
      },
    });
    try {
      const { body } = await request('messages/export', selection, { signal });
      save(await new Response(body.pipeThrough(counter)).blob(), 'messages.ndjson');
      fill(report, line('good', `Downloaded ${counted(lines, 'message')}.`), leftOut);
      close.textContent = 'Close';
    } catch (error) {
      fill(report, line('bad', `Nothing was saved. ${error.status ? error.message : 'The download broke off.'}`));
      start.hidden = false;
    }
  }

  try {
    const { count: number, unjudged } = await longCall('GET', 'messages/count', selection, signal);
    const leftOut = unjudged > 0 && line('warn', unjudgedText(unjudged));
    fill(report, line('', `The selection has ${counted(number, 'message')}.`), leftOut);
    start.textContent = `Download ${counted(number, 'message')}`;
    start.hidden = number === 0;
    start.addEventListener('click', () => fetchAll(number, leftOut));
  } catch (error) {
    fill(report, line('bad', error.message));
  }
}

function republish(selection) {
  const kinds = { to_queue: 'A queue', to_exchange: 'An exchange', to_origin: 'Where each came from' };
  const options = Object.entries(kinds).map(([value, label]) => el('option', { value }, label));
  const kind = el('select', { name: 'destination', change: showKind }, ...options);
  const name = input({ name: 'destination-name', required: true });
  const nameField = field('Name', name);
  const more = sendOptions();

  function showKind() {
    nameField.hidden = name.disabled = kind.value === 'to_origin';
  }

  const isEverything = [...selection.keys()].every((each) => each === 'db');
  sendRun({
    path: 'messages/republish',
    // The relay takes every message only from a caller that says so.
    query: isEverything ? [...selection, ['match', '#']] : selection,
    title: 'Republish the selection',
    verb: 'Republish',
    about: [line('muted', 'Each message is sent again as it first was, oldest first. That cannot be undone.')],
    choices: {
      nodes: [el('div', { class: 'pair' }, field('Send to', kind), nameField), ...more.nodes],
      query: () => ({ [kind.value]: name.disabled || name.value.trim(), ...more.query() }),
    },
  });
}

export const selectionActions = (selection) =>
  el(
    'div',
    { class: 'actions' },
    el('button', { class: 'quiet', click: () => download(selection) }, 'Download…'),
    key.may('retry') && el('button', { class: 'quiet', click: () => republish(selection) }, 'Republish…'),
  );
