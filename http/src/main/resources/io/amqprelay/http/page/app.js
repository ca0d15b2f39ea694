// Asks for a key, then shows the view that the address names.
// A view is a function from {query, parameters, signal} to {title, nodes, scroll, showStatus}; its signal ends when it is left.
import { key } from './api.js';
import { databases } from './databases.js';
import { deadLetter } from './dead-letter.js';
import { deadLetterGroups } from './dead-letter-groups.js';
import { deadLetterList } from './dead-letter-list.js';
import { el, fill } from './dom.js';
import { feeds } from './feeds.js';
import { moment } from './format.js';
import { gateways } from './gateways.js';
import { historyRecords } from './history.js';
import { listener } from './listener.js';
import { listeners } from './listeners.js';
import { messages } from './messages.js';
import { focusHeading } from './parts.js';
import { forgetPlaces } from './places.js';
import { rejected } from './rejected.js';
import { relays } from './relays.js';
import { signIn } from './sign-in.js';
import { watchStatus } from './status.js';
import { subscriptions } from './subscriptions.js';

function deadLetters(visit) {
  const { id, state } = visit.query;
  if (id != null) return deadLetter(visit);
  return (state == null ? deadLetterGroups : deadLetterList)(visit);
}

const SECTIONS = new Map([
  ['listeners', { title: 'Listeners', view: (visit) => (visit.query.id == null ? listeners : listener)(visit) }],
  ['feeds', { title: 'Feeds', view: (visit) => (visit.query.feed == null ? feeds : messages)(visit) }],
  ['messages', { title: 'Messages', view: messages }],
  ['dead-letters', { title: 'Dead letters', view: deadLetters }],
  ['rejected', { title: 'Rejected', view: rejected }],
  ['history', { title: 'History', view: historyRecords }],
  ['subscriptions', { title: 'Subscriptions', view: subscriptions }],
  ['gateways', { title: 'Gateways', view: gateways }],
  ['relays', { title: 'Relays', view: relays }],
  ['databases', { title: 'Databases', view: databases }],
]);

const [nav, forget, problems, main, footer] =
  ['nav', '#forget', '#problems', 'main', 'footer'].map((selector) => document.querySelector(selector));
let session = new AbortController();
let visit = new AbortController();
let view;
let status;
let answered;
let shownRights;

function showView() {
  const [wanted, query] = location.hash.slice(1).split(/\?(.*)/s);
  const name = SECTIONS.has(wanted) ? wanted : 'listeners';
  const section = SECTIONS.get(name);
  visit.abort();
  visit = new AbortController();
  const parameters = new URLSearchParams(query);
  view = section.view({ query: Object.fromEntries(parameters), parameters, signal: visit.signal });
  for (const link of nav.children) link.ariaCurrent = link.hash === `#${name}` ? 'page' : null;
  document.title = [view.title, section.title, 'amqp-relay'].filter(Boolean).join(' · ');
  main.replaceChildren(...view.nodes);
  view.showStatus?.(status);
  focusHeading();
  // On a phone the sections do not all fit.
  nav.querySelector('[aria-current]').scrollIntoView({ block: 'nearest', inline: 'center' });
  scrollTo(0, view.scroll ?? 0);
}

const showProblems = (texts) => fill(problems, ...texts.map((text) => el('p', {}, text)));

function showStatus(latest) {
  const rights = ['admin', 'retry'].filter(key.may).join();
  const isViewOutdated = !status || rights !== shownRights;
  shownRights = rights;
  status = latest;
  answered = new Date();
  main.classList.remove('stale');
  showProblems(status.problems);
  fill(footer, `Served by ${status.relay}${status.lead ? ', the leader' : ''}. Counts of listeners and gateways are its own, for what it runs now.`);
  // A view offers what the key's rights allow, and they come with each status.
  if (isViewOutdated) showView();
  else view.showStatus?.(status);
}

function showFailure({ message }) {
  main.classList.add('stale');
  showProblems([status ? `${message} What is shown is from ${moment(answered.toISOString())}.` : message]);
}

function enter() {
  session = new AbortController();
  nav.hidden = forget.hidden = false;
  main.replaceChildren(el('p', { class: 'muted' }, 'Loading…'));
  watchStatus(session.signal, showStatus, (error) => (error.status === 401 ? leave(error) : showFailure(error)));
}

function leave(error) {
  session.abort();
  visit.abort();
  key.forget();
  forgetPlaces();
  status = null;
  nav.hidden = forget.hidden = true;
  showProblems([]);
  document.title = 'Open this relay · amqp-relay';
  main.classList.remove('stale');
  fill(footer);
  main.replaceChildren(signIn(enter, error));
  main.querySelector('input').focus();
}

history.scrollRestoration = 'manual';
nav.append(...[...SECTIONS].map(([name, { title }]) => el('a', { href: `#${name}` }, title)));
forget.addEventListener('click', () => leave());
addEventListener('hashchange', () => status && showView());
if (key.get()) enter();
else leave();
