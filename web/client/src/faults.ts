import { withAncestors } from "./pointer.js";
import type { Problem } from "./types.js";

/** Listing a pointer and its ancestors takes about as long as copying this many elements of an array. */
const pointerCost = 100;

interface Shared {
  invalid: readonly string[];
  /** Those pointers, and the values that contain them. */
  spoiled: ReadonlySet<string>;
}

/** The places at which a value is known to fail. What `share` has returned never changes. */
export class Faults {
  #found: string[] = []; // while the value grew; they stand as long as it does
  #disputed: string[] = []; // by a repair or a failure; they stand until the value changes
  #shared: Shared | undefined;

  /** The work that the next `share` will do, in array elements copied. */
  get cost(): number {
    return this.#shared ? 0 : this.#found.length * pointerCost;
  }

  add(pointers: string[]): void {
    for (const pointer of pointers) this.#found.push(pointer);
    if (pointers.length > 0) this.#shared = undefined;
  }

  /** Replaces the last problems with these. */
  dispute(problems: Problem[]): void {
    if (problems.length + this.#disputed.length > 0) this.#shared = undefined;
    this.#disputed = problems.map(({ path }) => path);
  }

  clear(): void {
    [this.#found, this.#disputed, this.#shared] = [[], [], undefined];
  }

  share(): Shared {
    if (!this.#shared) {
      const invalid = [...new Set([...this.#found, ...this.#disputed])];
      this.#shared = { invalid, spoiled: withAncestors(invalid) };
    }
    return this.#shared;
  }
}
