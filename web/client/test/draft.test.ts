import { expect, test } from "vitest";
import { Draft, type Operation } from "../src/draft.js";

function drafted(value: unknown, ...operations: Operation[]): Draft {
  const draft = new Draft();
  for (const operation of [{ op: "add", path: "", value } as const, ...operations]) draft.apply(operation);
  return draft;
}

function frozen<T>(value: T): T {
  if (typeof value === "object" && value !== null) Object.values(value).forEach(frozen);
  return Object.freeze(value);
}

test.for<[unknown, Operation, unknown]>([
  [{}, { op: "add", path: "/a", value: null }, { a: null }],
  [{ a: 1 }, { op: "add", path: "/a", value: 2 }, { a: 2 }],
  [{}, { op: "add", path: "/", value: 1 }, { "": 1 }],
  [{}, { op: "add", path: "/a~1b~01", value: 1 }, { "a/b~1": 1 }],
  [[1, 3], { op: "add", path: "/1", value: 2 }, [1, 2, 3]],
  [[1], { op: "add", path: "/-", value: 2 }, [1, 2]],
  [[null], { op: "replace", path: "/0", value: 2 }, [2]],
  [[1], { op: "replace", path: "", value: {} }, {}],
  [[1, 2, 3], { op: "remove", path: "/1" }, [1, 3]],
  [{ a: { b: 1 } }, { op: "remove", path: "/a/b" }, { a: {} }],
  [{ a: ["杭"] }, { op: "append", path: "/a/0", value: "州" }, { a: ["杭州"] }],
  ["", { op: "append", path: "", value: "a" }, "a"],
])("%j under %j", ([before, operation, after]) => {
  expect(drafted(frozen(before), operation).share()).toStrictEqual(after);
});

test.for<[unknown, Operation]>([
  [{}, { op: "add", path: "/a/b", value: 1 }],
  [[], { op: "add", path: "/1", value: 1 }],
  [[], { op: "replace", path: "/length", value: 9 }],
  [{}, { op: "remove", path: "/toString" }],
  [{ a: 1 }, { op: "append", path: "/a", value: "x" }],
  [{}, { op: "add", path: "/__proto__/polluted", value: 1 }],
  [{}, { op: "add", path: "/constructor/prototype/polluted", value: 1 }],
])("%j refuses %j", ([before, operation]) => {
  expect(() => drafted(before, operation)).toThrow(`cannot ${operation.op} at "${operation.path}"`);
});

test("__proto__ is plain data, also after a copy", () => {
  const draft = drafted({}, { op: "add", path: "/__proto__", value: {} });
  draft.share();
  draft.apply({ op: "add", path: "/__proto__/admin", value: true });
  const value = draft.share();
  expect(JSON.stringify(value)).toBe('{"__proto__":{"admin":true}}');
  expect(Object.getPrototypeOf(value)).toBe(Object.prototype);
  expect({}).not.toHaveProperty("admin");
});

test("a shared value never changes, and the next one shares all that is off the path", () => {
  interface Table {
    head: object;
    rows: { name: string }[];
  }
  const draft = drafted({ head: {}, rows: [{ name: "a" }] }, { op: "add", path: "/rows/1", value: { name: "b" } });
  const before = frozen(draft.share() as Table);
  draft.apply({ op: "append", path: "/rows/1/name", value: "c" });
  const after = draft.share() as Table;
  expect([before.rows[1], after.rows[1]]).toEqual([{ name: "b" }, { name: "bc" }]);
  expect(after.head).toBe(before.head);
  expect(after.rows[0]).toBe(before.rows[0]);
});

test("any number of operations between two shares copy a container once", () => {
  const draft = drafted(Array.from({ length: 1000 }, () => 0));
  for (let index = 1000; index < 5000; index++) draft.apply({ op: "add", path: `/${index}`, value: 0 });
  expect(draft.cost).toBe(1000);
});
