import type { BigNumber } from "./json.js";
import type { Settings, Source } from "./options.js";

/** One connection's share of a stream. */
export interface Reading {
  source: Source;
  /** The id of the last event seen, when resuming. */
  after: string | undefined;
  /** Ends the reading, and leaves the stream running. */
  signal: AbortSignal;
  /** Says that the connection works, which the events cannot while the model is silent. */
  connected: () => void;
  /** For parsing this stream's events. It never throws. */
  bigNumber: BigNumber;
  receive: (event: string, data: unknown, id: string | undefined) => void;
}

/**
 * Delivers events until the connection ends or the reading is aborted. It throws a StreamError
 * for a refusal or for what is no stream. Any other ending means that the connection broke.
 */
export type Transport = (settings: Settings, reading: Reading) => Promise<void>;
