// An answer waits in the browser's storage until it is on disk. Each has its own key, so that two tabs
// cannot overwrite each other's, and none is ever dropped because the server will not take it.

const PREFIX = "answer ";
const RETRY_MS = 3000;

export async function ask(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => null);
  const value = await response?.json().catch(() => undefined);
  if (value === undefined) {
    const message = "WriteBench is not answering. Start `writebench rate` again, and this page goes on.";
    throw Object.assign(new Error(message), { isAway: true });
  }
  if (!response.ok) throw Object.assign(new Error(value.error), { isAway: response.status === 421 });
  return value;
}

export const later = (action) => setTimeout(action, RETRY_MS);

const question = ({ rater, drafts, metric, comment }) => JSON.stringify([rater, drafts, metric, comment === undefined]);

export class Outbox {
  // `tell` gets the state of saving, and the problem if there is one.
  constructor(desk, tell) {
    Object.assign(this, { desk, tell, last: 0, retry: null });
    // Earlier releases kept one list for each desk.
    for (const key of Object.keys(localStorage).filter((key) => key.startsWith("outbox "))) {
      JSON.parse(localStorage.getItem(key)).forEach((answer, place) => this.keep({ ...answer, desk: key.slice(7) }, place));
      localStorage.removeItem(key);
    }
  }

  keep(answer, moment) {
    localStorage.setItem(`${PREFIX}${String(moment).padStart(15, "0")} ${crypto.randomUUID()}`, JSON.stringify(answer));
  }

  // The keys and answers of every desk, oldest first.
  all() {
    const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    return keys.sort().map((key) => [key, JSON.parse(localStorage.getItem(key))]).filter(([, answer]) => answer);
  }

  waiting() {
    return this.all().filter(([, answer]) => answer.desk === this.desk);
  }

  add(answer) {
    const replaced = this.waiting().filter(([, each]) => question(each) === question(answer));
    this.keep({ ...answer, desk: this.desk }, (this.last = Math.max(this.last + 1, Date.now())));
    for (const [key] of replaced) localStorage.removeItem(key);
    this.tell("Saving…");
    this.send();
  }

  // One tab sends at a time, so that a changed answer is never overtaken by the old one.
  send() {
    return navigator.locks.request("outbox", async () => {
      let problem = "";
      for (const [key, answer] of this.waiting()) {
        try {
          await ask("rating", { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(answer) });
          localStorage.removeItem(key);
        } catch (error) {
          problem = `${error.message} Your answers are kept in this browser until they are stored.`;
          if (error.isAway) break;
        }
      }
      clearTimeout(this.retry);
      if (problem) this.retry = later(() => this.send());
      if (problem || !this.waiting().length) this.tell(problem ? "Not saved" : "Saved", problem);
    });
  }
}
