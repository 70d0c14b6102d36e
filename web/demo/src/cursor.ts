import type { State } from "@streamproxy/client";
import { child, contains, toPointer } from "../../client/src/pointer.js";
import type { Piece } from "./dom.js";
import { isContainer } from "./json.js";

/** What the cursors of one drawing share. */
export interface Scene {
  state: State;
  /** The stream has not ended, so more may come. */
  running: boolean;
  /** The pointers of the values that are known to be wrong or missing. */
  invalid: Set<string>;
  /** Why the model was asked again, or why the stream failed, by pointer. */
  problems: Map<string, string>;
  /** What the proxy mended, in words, by pointer. */
  fixes: Map<string, string>;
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

  /** The value has stopped growing, though it may be wrong. */
  get closed(): boolean {
    const { open } = this.scene.state;
    return this.value !== undefined && !(open !== null && contains(this.pointer, open));
  }

  /** Draws each element of an array and, while more may come, empty places up to the number expected. */
  each(expected: number, view: (element: Cursor, index: number) => Piece): Piece[] {
    const { running, memo, state } = this.scene;
    const arrived = Array.isArray(this.value) ? this.value.length : 0;
    const awaited = running && state.open !== null ? !this.closed : running && state.value === undefined;
    return Array.from({ length: Math.max(arrived, awaited ? expected : 0) }, (_, index) => {
      const element = this.get(index);
      if (!isContainer(element.value)) return view(element, index);
      const piece = memo.get(element.value) ?? view(element, index);
      if (element.complete) memo.set(element.value, piece);
      return piece;
    });
  }
}
