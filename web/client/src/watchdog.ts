/** Notices a connection that has died without closing, as one does when a phone changes network. */
export class Watchdog {
  #quietTicks = 0;
  readonly #timer: ReturnType<typeof setInterval>;

  /** Calls `dead` after about `silence` ms with no `feed`, and `probe` on the way there. */
  constructor(silence: number, dead: () => void, probe?: () => void) {
    this.#timer = setInterval(() => {
      if (++this.#quietTicks > 3) dead();
      else if (this.#quietTicks > 1) probe?.();
    }, silence / 3);
  }

  feed(): void {
    this.#quietTicks = 0;
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}
