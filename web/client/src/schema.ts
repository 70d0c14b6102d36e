import { StreamError } from "./error.js";
import { toPointer } from "./pointer.js";
import type { Result } from "./types.js";

/** The part of [Standard Schema](https://standardschema.dev) that is used here. Zod, Valibot and ArkType have it. */
export interface Schema<Input = unknown, Output = Input> {
  readonly "~standard": {
    readonly types?: { readonly input: Input; readonly output: Output } | undefined;
    readonly validate: (value: unknown) => Verdict<Output> | Promise<Verdict<Output>>;
  };
}

type Verdict<Output> = { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly Issue[] };

interface Issue {
  readonly message: string;
  readonly path?: readonly (PropertyKey | { readonly key: PropertyKey })[] | undefined;
}

/** Returns the result with the schema's output for its value. The proxy checked its own schema, which may differ. */
export async function validate(schema: Schema | undefined, result: Result): Promise<Result> {
  if (!schema) return result;
  const verdict = await schema["~standard"].validate(result.value);
  if (!verdict.issues) return { ...result, value: verdict.value };
  const errors = verdict.issues.map(({ message, path = [] }) => ({
    path: toPointer(path.map((step) => String(typeof step === "object" ? step.key : step))),
    message,
  }));
  const { value: partial, attempts, usage } = result;
  throw new StreamError({
    code: "invalid",
    message: "the value fails the client's schema",
    errors,
    partial,
    attempts,
    usage,
  });
}
