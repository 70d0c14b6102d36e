"use client";

import { useEffect, useInsertionEffect, useMemo, useRef, useState, useSyncExternalStore } from "react";
import type { Options, Source } from "./options.js";
import { idle, type State } from "./state.js";
import { stream, type Stream } from "./stream.js";
import type { Result } from "./types.js";

/** The options of `stream`, read at each `submit` or `follow`. */
export interface HookOptions<Input = unknown, Output = Input> extends Options<Input, Output> {
  /** The task that `submit` starts. Without one, `submit` takes a request in the upstream's dialect. */
  task?: string;
  /** Called once for each stream that ends with a value, as of the latest render. It may `submit` the next turn. */
  onDone?: (result: Result<Output>) => void;
}

/** These keep their identity from one render to the next. */
export interface Controls {
  /** Starts a stream in place of the last. */
  submit: (input?: unknown) => void;
  /** Reads a stream that already runs, or has lately ended, in place of the last. */
  follow: (id: string) => void;
  /** Cancels the generation. The last value stays. */
  stop: () => void;
}

const subscribeToNothing = () => () => undefined;

/** Returns the state of the component's stream. Unmounting cancels a stream that `submit` started. */
export function useStream<Input = unknown, Output = Input>(
  options: HookOptions<Input, Output> = {},
): State<Input, Output> & Controls {
  const [shown, setShown] = useState<Stream<Input, Output>>();
  const latest = useRef({ options, shown });
  useInsertionEffect(() => {
    latest.current.options = options;
  });

  const controls = useMemo((): Controls => {
    // A stream connects only once React subscribes to it, so the first of StrictMode's two calls costs nothing.
    const open = (source: Source) => {
      latest.current.shown = stream({ ...latest.current.options, ...source });
      setShown(latest.current.shown);
    };
    return {
      submit: (input) => {
        const { task } = latest.current.options;
        open(task === undefined ? { request: input } : { task, input });
      },
      follow: (id) => {
        const state = latest.current.shown?.state;
        // To replace the reader of a stream that was started here would cancel it.
        if (state?.id !== id || state.status === "failed" || state.status === "stopped") open({ id });
      },
      stop: () => latest.current.shown?.stop(),
    };
  }, []);

  const read = () => shown?.state ?? (idle as State<Input, Output>);
  const state = useSyncExternalStore(shown?.subscribe ?? subscribeToNothing, read, read);
  const reported = useRef<Result<Output> | undefined>(undefined); // React may run an effect again
  useEffect(() => {
    if (!state.result || state.result === reported.current) return;
    reported.current = state.result;
    latest.current.options.onDone?.(state.result);
  }, [state.result]);
  return useMemo(() => ({ ...state, ...controls }), [state, controls]);
}
