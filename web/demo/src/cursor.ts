import type { State } from "@streamproxy/client";
import { child, toPointer } from "../../client/src/pointer.js";
import type { Piece } from "./dom.js";

/** What the cursors of one drawing share. */
export interface Scene {
  state: State;
  /** The stream has not ended, so more may come. */
  running: boolean;
  /** Why the model was asked again, or why the stream failed, by pointer. */
  problems: Map<string, string>;
  /** The pointers of values that the proxy converted. */
  coerced: Set<string>;
  /** The drawings of finished elements. The client never replaces a value that has not changed. */
  memo: WeakMap<object, Piece>;
}

/** A place in a streamed value, which may have nothing in it yet. */
export class Cursor {
  constructor(
    readonly scene: Scene,
    readonly value: unknown,
    readonly pointer: string,
  ) {}

  get(key: string | number): Cursor {
    return new Cursor(this.scene, child(this.value, String(key)), this.pointer + toPointer([key]));
  }

  get complete(): boolean {
    return this.scene.state.isComplete(this.pointer);
  }

  /** Draws each element of an array and, while more may come, empty places up to the number expected. */
  each(expected: number, view: (element: Cursor, index: number) => Piece): Piece[] {
    const { running, memo, state } = this.scene;
    const arrived = Array.isArray(this.value) ? this.value.length : 0;
    const awaited = running && state.open !== null ? !this.complete : running && state.value === undefined;
    return Array.from({ length: Math.max(arrived, awaited ? expected : 0) }, (_, index) => {
      const element = this.get(index);
      if (typeof element.value !== "object" || element.value === null) return view(element, index);
      const piece = memo.get(element.value) ?? view(element, index);
      if (element.complete) memo.set(element.value, piece);
      return piece;
    });
  }
}
