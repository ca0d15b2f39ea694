const WHOLE = new Intl.NumberFormat();
const ROUGH = new Intl.NumberFormat(undefined, { maximumFractionDigits: 1 });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

export const count = (number) => (number == null ? '–' : WHOLE.format(number));

export const perSecond = (rate) =>
  (rate == null ? '–' : `${ROUGH.format(rate < 10 ? rate : Math.round(rate))}/s`);

export function bytes(size) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, size)) / 10));
  return `${ROUGH.format(size / 1024 ** power)} ${['bytes', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

export const moment = (iso) => (Number.isNaN(Date.parse(iso)) ? '–' : MOMENT.format(new Date(iso)));

export const shortened = (text, length) => (text.length > length ? `${text.slice(0, length)}…` : text);

export const feedName = (name) => (name === '' ? '(no name)' : name);
