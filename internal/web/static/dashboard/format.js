// Numbers and times as people read them.

const whole = new Intl.NumberFormat('en');
const compact = new Intl.NumberFormat('en', { notation: 'compact', maximumSignificantDigits: 3 });
const fraction = new Intl.NumberFormat('en', { style: 'percent', maximumSignificantDigits: 3 });

export const count = (n) => whole.format(n);
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? '' : 's'}`;
export const percent = (part) => (part > 0 && part < 1e-8 ? '< 0.000001%' : fraction.format(part));
export const ratio = (times) => `${times.toFixed(2)}×`;
export const rate = (perSecond) => `${compact.format(perSecond)}/s`;

export function duration(seconds) {
  if (seconds < 90) return `${Math.ceil(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function moment(timestamp) {
  const time = new Date(timestamp);
  return time.toDateString() === new Date().toDateString() ? time.toLocaleTimeString() : time.toLocaleString();
}

/** "NODE_STATE_NOT_READY", less its prefix, reads as "not ready". The unspecified value is empty. */
export const enumText = (value, prefix) => value.slice(prefix.length).toLowerCase().replaceAll('_', ' ').replace('unspecified', '');
