import { expect, test } from "vitest";
import { parse, refuseBigIntegers, stringify } from "../src/json.js";

const keep = (digits: string) => `<${digits}>`;

test.for([
  "9007199254740993",
  "-1790123456789012345",
  "1790123456789012224",
  "1790123456789012345.0",
  "1.790123456789012345E+18",
  "0.12345678901234567890123",
  "1e999",
  "1e-999",
])("%s would change", (number) => {
  const json = `{"a\\"${number}":["${number}\\\\",${number},1.5]}`;
  expect(parse(json, keep)).toEqual({ [`a"${number}`]: [`${number}\\`, `<${number}>`, 1.5] });
});

test.for([
  "9007199254740991",
  "602214076000000000000000",
  "0.30000000000000004",
  "1.50000000000000000000",
  "0.000000000000000000001",
  "-0.0000000000000000",
  "1E300",
])("%s would not", (number) => {
  expect(parse(`[${number}]`, keep)).toEqual([Number(number)]);
});

test("by default a fraction is rounded, and only that", () => {
  expect(parse("3.14159265358979323846", refuseBigIntegers)).toBe(Math.PI);
  for (const number of ["9007199254740993", "-1e999"]) expect(() => parse(number, refuseBigIntegers)).toThrow(number);
});

test("a large text with many escapes is read, and __proto__ stays data", () => {
  const text = "\n".repeat(1 << 20);
  const value = parse(`{"text":${JSON.stringify(text)},"__proto__":9007199254740993}`, BigInt) as object;
  expect(Object.values(value)).toEqual([text, 9007199254740993n]);
});

test("a BigInt is written as a number", () => {
  expect(stringify({ ids: [-1790123456789012345n, "1"] })).toBe('{"ids":[-1790123456789012345,"1"]}');
});
