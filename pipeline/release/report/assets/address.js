// The view in the address's fragment, so that it survives reload, Back and being sent to someone.

// Browsers refuse a page that rewrites its address much more often than this.
const ADDRESS_PAUSE_MS = 100;
let gesture = null, lastWrite = 0, waiting = null;

const readAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** Empty fields are left out. */
function addressOf(fields) {
  const given = Object.entries(fields).filter(([, value]) => value || value === 0);
  return `#${new URLSearchParams(given)}`.replaceAll("%3A", ":").replaceAll("%2C", ",");
}

/** Adds a step to the history. Changes that name the same gesture, such as a drag or some typing, make one step. */
function writeAddress(fields, ofGesture = null) {
  const address = addressOf(fields), continues = ofGesture !== null && ofGesture === gesture;
  if (continues) return replaceAddress(address);
  waiting?.write();
  if (address === (location.hash || "#")) return;
  gesture = ofGesture;
  history.pushState(null, "", address);
}

function replaceAddress(address) {
  const write = () => {
    stopWaiting();
    lastWrite = performance.now();
    history.replaceState(null, "", address);
  };
  stopWaiting();
  if (performance.now() - lastWrite > ADDRESS_PAUSE_MS) write();
  else waiting = { write, timer: setTimeout(write, ADDRESS_PAUSE_MS) };
}

function stopWaiting() {
  clearTimeout(waiting?.timer);
  waiting = null;
}

/** Calls `show` with the address's fields now, and after Back, Forward or an edit of the address. */
function followAddress(show, reveal) {
  addEventListener("pointerdown", () => (gesture = null));
  addEventListener("popstate", () => {
    stopWaiting();
    gesture = null;
    show(readAddress());
  });
  show(readAddress());
  // After a reload or Back, the browser restores the scroll position itself.
  if (performance.getEntriesByType("navigation")[0]?.type === "navigate") reveal();
}
