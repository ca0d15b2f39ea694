// Asks for a key, then shows the view that the address names.
// A view is a function from {query, signal} to {nodes, showStatus}; its signal ends when it is left.
import { key } from './api.js';
import { el, fill } from './dom.js';
import { feed } from './feed.js';
import { feeds } from './feeds.js';
import { gateways } from './gateways.js';
import { listeners } from './listeners.js';
import { rejected } from './rejected.js';
import { signIn } from './sign-in.js';
import { watchStatus } from './status.js';
import { subscriptions } from './subscriptions.js';

const SECTIONS = new Map([
  ['listeners', { title: 'Listeners', view: listeners }],
  ['feeds', { title: 'Feeds', view: (visit) => (visit.query.feed == null ? feeds : feed)(visit) }],
  ['rejected', { title: 'Rejected', view: rejected }],
  ['subscriptions', { title: 'Subscriptions', view: subscriptions }],
  ['gateways', { title: 'Gateways', view: gateways }],
]);

const [nav, forget, problems, main, footer] =
  ['nav', '#forget', '#problems', 'main', 'footer'].map((selector) => document.querySelector(selector));
let session = new AbortController();
let visit = new AbortController();
let view;
let status;

function showView() {
  const [wanted, query] = location.hash.slice(1).split(/\?(.*)/s);
  const name = SECTIONS.has(wanted) ? wanted : 'listeners';
  const section = SECTIONS.get(name);
  visit.abort();
  visit = new AbortController();
  view = section.view({ query: Object.fromEntries(new URLSearchParams(query)), signal: visit.signal });
  for (const link of nav.children) link.ariaCurrent = link.hash === `#${name}` ? 'page' : null;
  document.title = `${section.title} · amqp-relay`;
  main.replaceChildren(...view.nodes);
  if (status) view.showStatus?.(status);
  main.querySelector('h1').focus({ preventScroll: true });
}

const showProblems = (texts) => fill(problems, ...texts.map((text) => el('p', {}, text)));

function showStatus(latest) {
  status = latest;
  showProblems(status.problems);
  fill(footer, `Served by ${status.relay}${status.lead ? ', the leader' : ''}. Counts are its own, since it started.`);
  view.showStatus?.(status);
}

function enter() {
  session = new AbortController();
  nav.hidden = forget.hidden = false;
  showView();
  watchStatus(session.signal, showStatus, (error) =>
    (error.status === 401 ? leave(error) : showProblems([`${error.message} What is shown may be out of date.`])));
}

function leave(error) {
  session.abort();
  visit.abort();
  key.forget();
  status = null;
  nav.hidden = forget.hidden = true;
  showProblems([]);
  fill(footer);
  main.replaceChildren(signIn(enter, error));
  main.querySelector('input').focus();
}

nav.append(...[...SECTIONS].map(([name, { title }]) => el('a', { href: `#${name}` }, title)));
forget.addEventListener('click', () => leave());
addEventListener('hashchange', () => nav.hidden || showView());
if (key.get()) enter();
else leave();
