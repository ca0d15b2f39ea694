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

export const forgetPlaces = () => places.clear();
