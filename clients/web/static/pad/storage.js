// What a tab keeps over a reload. Storage can be off or full, and the pad works without it.

const FORMAT = 2;

export function stored(key) {
  try {
    const { format, value } = JSON.parse(sessionStorage.getItem(key));
    return format === FORMAT ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Without a value, the key is removed. */
export function store(key, value) {
  try {
    sessionStorage.removeItem(key);
    if (value) sessionStorage.setItem(key, JSON.stringify({ format: FORMAT, value }));
  } catch {
    // Only a reload would miss it.
  }
  return value;
}
