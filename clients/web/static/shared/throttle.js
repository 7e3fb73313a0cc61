// Calming a stream of results, so that the eye can follow it.

/** A function that passes values on to `show` once in `interval` ms at most, or at once. The last always shows. */
export function throttled(interval, show) {
  let due = 0;
  let timer;
  return (value, atOnce) => {
    const pass = () => {
      due = performance.now() + interval;
      show(value);
    };
    clearTimeout(timer);
    if (atOnce || performance.now() >= due) pass();
    else timer = setTimeout(pass, due - performance.now());
  };
}

/** A function that passes a value on to `show` when `quiet` ms bring no other, or after `longest` ms of waiting. */
export function debounced(quiet, longest, show) {
  let since;
  let timer;
  return (value) => {
    const pass = () => {
      since = undefined;
      show(value);
    };
    since ??= performance.now();
    clearTimeout(timer);
    timer = setTimeout(pass, Math.min(quiet, since + longest - performance.now()));
  };
}

/** The best `count` guesses, where one must be clearly ahead to take the place of one that is `shown`. */
export function stableOrder(guesses, shown, count) {
  const weight = ({ label, probability }) =>
    probability * (shown.includes(label) ? 1.2 ** (count - shown.indexOf(label)) : 1);
  return [...guesses].sort((a, b) => weight(b) - weight(a)).slice(0, count);
}
