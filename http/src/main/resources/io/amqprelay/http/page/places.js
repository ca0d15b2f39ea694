// What a view showed at each of the last entries of the tab's history, so that Back returns to it.
const KEPT = 10;
const places = new Map();
let entries = 0;

/** Gives what was kept for the present entry, if anything, and keeps `describe()` when the view is left. */
export function keepPlace(signal, describe) {
  const entry = history.state?.entry ?? `${performance.timeOrigin}-${entries++}`;
  history.replaceState({ entry }, '');
  signal.addEventListener('abort', () => {
    places.delete(entry);
    places.set(entry, describe());
    if (places.size > KEPT) places.delete(places.keys().next().value);
  });
  return places.get(entry);
}

/** Goes to an address. The present one is shown anew, so that the same search again is not ignored. */
export function go(link) {
  if (new URL(link, location.href).href !== location.href) {
    location.assign(link);
    return;
  }
  history.replaceState(null, '');
  dispatchEvent(new HashChangeEvent('hashchange'));
}

export const forgetPlaces = () => places.clear();
