// Times as they are typed in the browser's time zone, and as the relay takes them.
export const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

const LOCAL = /^(\d{4}-\d\d-\d\d)(?:[ T](\d\d:\d\d)(:\d\d)?)?$/;
const DAYS_AGO = new Map([['today', 0], ['yesterday', 1]]);

export const localText = (time) => new Date(time - time.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace('T', ' ');

/** An instant as local time with its milliseconds, which order a conversation. */
export function exactLocal(iso) {
  const time = new Date(iso);
  return Number.isNaN(+time) ? '–' : `${localText(time)}.${String(time.getMilliseconds()).padStart(3, '0')}`;
}

/** An instant as local time. Any other value, such as 2h, stays as it is. */
export function toLocal(value) {
  const time = new Date(/T.*(Z|[+-]\d\d:\d\d)$/.test(value) ? value : NaN);
  return Number.isNaN(+time) ? value : localText(time);
}

/** The first or last instant of a local day, minute or second. Any other text is left for the relay to judge. */
export function toInstant(typed, isEnd) {
  const text = typed.trim();
  const named = new Date();
  named.setDate(named.getDate() - DAYS_AGO.get(text.toLowerCase()));
  const [, day, minute, second] = LOCAL.exec(Number.isNaN(+named) ? text : localText(named).slice(0, 10)) ?? [];
  const time = new Date(`${day}T${minute ?? (isEnd ? '23:59' : '00:00')}${second ?? (isEnd ? ':59' : ':00')}.${isEnd ? '999' : '000'}`);
  // A browser takes 30 February for a day in March.
  return day && !Number.isNaN(+time) && localText(time).startsWith(day) ? time.toISOString() : text;
}
