// Requests to the Python side. Every reply is an object, with `error` if it failed.

const token = new URLSearchParams(location.search).get("token");
const STOPPED = "The server has stopped. Your diagram is kept in this browser: run `daglens lab` "
  + "again on the same port, and open the address that it prints.";

async function post(path, body) {
  try {
    const response = await fetch(path, { method: "POST", headers: { "X-Token": token }, body });
    return response.status === 403 ? { error: STOPPED, stopped: true } : await response.json();
  } catch {
    return { error: STOPPED, stopped: true };
  }
}

export const call = (name, parts = {}) => post(`/api/${name}`, JSON.stringify(parts));

export const upload = (kind, file) => post(`/upload/${kind}?name=${encodeURIComponent(file.name)}`, file);

/**
 * A line of requests of which only the newest counts: a late reply never reaches `show`. At most
 * two are under way, so that typing or sliding cannot pile work up.
 */
export function channel(name, show) {
  let newest = 0, underWay = 0, waiting = null;
  async function send() {
    const [number, parts] = waiting;
    waiting = null;
    underWay += 1;
    const reply = await call(name, parts);
    underWay -= 1;
    if (waiting) send();
    if (number === newest) show(reply);
  }
  return {
    ask(parts) {
      waiting = [++newest, parts];
      if (underWay < 2) send();
    },
    forget() {
      newest += 1;
      waiting = null;
    },
  };
}

/** Starts a long job, and follows it until it ends or `cancel` is called. */
export function follow(name, parts, onprogress, onend) {
  let cancelled = false;
  (async () => {
    let reply = await call(name, parts);
    const { job } = reply;
    for (let pause = 20; job && !cancelled; pause = Math.min(1.5 * pause, 250)) {
      await new Promise((wake) => setTimeout(wake, pause));
      reply = await call("progress", { job });
      if (!reply.running) break;
      if (!cancelled) onprogress(reply.share);
    }
    if (!cancelled) onend(reply, job);
    else if (job) call("cancel", { job });
  })();
  return { cancel: () => (cancelled = true) };
}
