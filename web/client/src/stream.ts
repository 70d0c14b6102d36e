import { asStreamError, StreamError, type Failure } from "./error.js";
import { cancel, overFetch } from "./http.js";
import { sourceOf, withDefaults, type Options, type Settings, type Source } from "./options.js";
import { validate } from "./schema.js";
import { overSocket } from "./socket.js";
import { isFinal, Tracker, type State } from "./state.js";
import type { Transport } from "./transport.js";
import type { Result } from "./types.js";

/**
 * One generation. It connects when it gets its first reader. When its last reader leaves early, a
 * stream that it started is cancelled, and one that it follows by id is left running.
 */
export interface Stream<Input = unknown, Output = Input> extends AsyncIterable<State<Input, Output>> {
  /** The latest state. */
  readonly state: State<Input, Output>;
  /** Calls the listener after each change of `state`, until the function that it returns is called. */
  readonly subscribe: (listener: () => void) => () => void;
  /** Waits for the end. It rejects with a StreamError, whose code is `cancelled` after `stop`. */
  readonly result: () => Promise<Result<Output>>;
  /** Cancels the generation, for every reader. The last value stays. */
  readonly stop: () => void;
}

/**
 * Returns a stream of states. A loop over it gets the latest state each time round, so a slow one
 * skips some. After the last state, it throws the StreamError of a stream that has failed.
 */
export function stream<Input = unknown, Output = Input>(
  options: Source & Options<Input, Output>,
): Stream<Input, Output> {
  const session = new Session(sourceOf(options), withDefaults(options));
  const { subscribe, result, stop } = session;
  // Frameworks such as Vue wrap objects in proxies, through which a class cannot reach its private members.
  return Object.freeze({
    get state() {
      return session.state;
    },
    subscribe,
    result,
    stop,
    [Symbol.asyncIterator]: () => session[Symbol.asyncIterator](),
  }) as Stream<Input, Output>;
}

/**
 * Each state costs a copy of the open containers. Holding it back for a millisecond for this much
 * copying keeps that to a small share of the time, however wide they grow.
 */
const costPerMillisecond = 1000;

class Session implements Stream {
  readonly #source: Source;
  readonly #settings: Settings;
  readonly #tracker = new Tracker();
  readonly #listeners = new Set<() => void>();
  readonly #reading = new AbortController();
  #state: State;
  #started = false;
  #publishing = false;
  #cancelling = false;
  #lastEvent: string | undefined;

  constructor(source: Source, settings: Settings) {
    this.#source = source;
    this.#settings = settings;
    this.#tracker.next.id = "id" in source ? source.id : undefined;
    this.#state = this.#tracker.snapshot();
  }

  get state(): State {
    return this.#state;
  }

  readonly subscribe = (listener: () => void) => {
    const reader = () => listener();
    this.#listeners.add(reader);
    if (!this.#started) void this.#run();
    return () => {
      this.#listeners.delete(reader);
      // React's StrictMode unsubscribes and at once subscribes again.
      queueMicrotask(() => {
        if (this.#listeners.size === 0) this.#leave(!("id" in this.#source));
      });
    };
  };

  readonly stop = () => this.#leave(true);

  readonly result = async () => {
    for await (const state of this) if (state.result) return state.result;
    throw new StreamError({ code: "cancelled", message: "the stream was stopped" });
  };

  async *[Symbol.asyncIterator](): AsyncGenerator<State, void> {
    let wake: (() => void) | undefined;
    const unsubscribe = this.subscribe(() => wake?.());
    try {
      for (;;) {
        const state = this.#state;
        yield state;
        if (state.error) throw state.error;
        if (isFinal(state)) return;
        if (state === this.#state) await new Promise<void>((resolve) => (wake = resolve));
      }
    } finally {
      unsubscribe();
    }
  }

  get #ended(): boolean {
    return isFinal(this.#tracker.next as State);
  }

  /** Reads the stream over as many connections as it takes. Only the first can start a generation. */
  async #run(): Promise<void> {
    this.#started = true;
    const { retries, signal, transport } = this.#settings;
    const reading = this.#reading.signal;
    if (signal?.aborted) this.stop();
    if (this.#ended) return;
    signal?.addEventListener("abort", this.stop);
    for (let failures = 0; !reading.aborted; failures++) {
      const after = this.#lastEvent;
      const error = await this.#connect(transport === "websocket" ? overSocket : overFetch);
      if (!error) break;
      if (this.#lastEvent !== after) failures = 0;
      if (this.#tracker.next.id === undefined || failures >= retries || !isTemporary(error)) {
        this.#end({ status: "failed", error: after && error.reason === "not_found" ? lost(error) : error });
        break;
      }
      this.#setReconnecting(true);
      await sleep(Math.min(100 * 2 ** failures, 4000) * (0.75 + Math.random() / 2), reading);
    }
    signal?.removeEventListener("abort", this.stop);
  }

  /** Reads one connection, and returns what broke it unless the reading is over. */
  async #connect(transport: Transport): Promise<StreamError | undefined> {
    const { id } = this.#tracker.next;
    const { signal } = this.#reading;
    const source = id === undefined ? this.#source : { id };
    const connected = () => this.#setReconnecting(false);
    const reading = {
      source,
      after: this.#lastEvent,
      signal,
      connected,
      bigNumber: this.#bigNumber,
      receive: this.#receive,
    };
    const cause = await transport(this.#settings, reading).then(
      () => "the connection closed before the stream had ended",
      (error: unknown) => error,
    );
    return signal.aborted ? undefined : asStreamError(cause, "network");
  }

  #setReconnecting(reconnecting: boolean): void {
    if (this.#tracker.next.reconnecting === reconnecting) return;
    this.#tracker.next.reconnecting = reconnecting;
    this.#publish();
  }

  readonly #receive = (event: string, data: unknown, id: string | undefined) => {
    if (this.#reading.signal.aborted) return;
    try {
      this.#lastEvent = id ?? this.#lastEvent;
      if (this.#cancelling) this.#cancel((data as { id: string }).id);
      else if (event === "done") void this.#finish(data as Result);
      else if (event === "failed") throw new StreamError(data as Failure);
      else this.#tracker.apply(event, data);
      if (!this.#ended) this.#publish(this.#tracker.cost / costPerMillisecond);
    } catch (error) {
      this.#fail(asStreamError(error, "protocol"));
    }
  };

  /** Keeps what the option throws to this stream, since others may share its socket. */
  readonly #bigNumber = (digits: string) => {
    try {
      return this.#settings.bigNumber(digits);
    } catch (error) {
      this.#fail(asStreamError(error, "big_number"));
      return undefined;
    }
  };

  #fail(error: StreamError): void {
    this.#reading.abort();
    this.#end({ status: "failed", error });
  }

  async #finish(result: Result): Promise<void> {
    this.#reading.abort();
    this.#tracker.settle();
    try {
      this.#end({ status: "done", result: await validate(this.#settings.schema, result) });
    } catch (error) {
      this.#end({ status: "failed", error: asStreamError(error, "invalid") });
    }
  }

  #leave(cancelling: boolean): void {
    if (this.#ended) return;
    const { id } = this.#tracker.next;
    this.#end({ status: "stopped" });
    if (!cancelling) this.#reading.abort();
    else if (id !== undefined) this.#cancel(id);
    else this.#cancelling = true; // the first event, which is on its way, has the id
  }

  #cancel(id: string): void {
    this.#reading.abort();
    cancel(this.#settings, id);
  }

  #end(ending: Pick<State, "status"> & Partial<Pick<State, "result" | "error">>): void {
    if (this.#ended) return;
    Object.assign(this.#tracker.next, ending, { reconnecting: false });
    this.#state = this.#tracker.snapshot();
    this.#notify();
  }

  /** Makes one state of all the events that arrive together, or within the delay. */
  #publish(delay = 0): void {
    if (this.#publishing) return;
    this.#publishing = true;
    const publish = () => {
      this.#publishing = false;
      if (this.#ended) return;
      this.#state = this.#tracker.snapshot();
      this.#notify();
    };
    if (delay < 1) queueMicrotask(publish);
    else setTimeout(publish, delay);
  }

  /** Calls each listener apart, so that what one throws harms neither the stream nor the rest. */
  #notify(): void {
    for (const listener of this.#listeners) {
      queueMicrotask(() => {
        if (this.#listeners.has(listener)) listener();
      });
    }
  }
}

/** Reports whether another connection may fare better. */
function isTemporary({ code, status = 0, retry_after }: StreamError): boolean {
  return code === "network" || retry_after !== undefined || status === 408 || status === 429 || status >= 500;
}

function lost(cause: StreamError): StreamError {
  return new StreamError({ code: "lost", message: "the proxy no longer has the stream" }, { cause });
}

function sleep(milliseconds: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, milliseconds);
    signal.addEventListener("abort", wake);
  });
}
