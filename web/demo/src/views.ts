import { child } from "../../client/src/pointer.js";
import type { Cursor } from "./cursor.js";
import { h, withAttributes, type Piece } from "./dom.js";
import { asText, field, note, tick, words, type Look } from "./field.js";
import { generic } from "./generic.js";

/** Draws a streamed value. */
export type View = (at: Cursor) => Piece;

const short: Look = { size: "short" };
const long: Look = { size: "long" };
const money = new Intl.NumberFormat("en", { style: "currency", currency: "EUR" });
const price: Look = { size: "short", format: (value) => money.format(Number(value)) };

const title = (at: Cursor) => h("h3", field(at), tick(at));
const paragraph = (at: Cursor) => h("p.lead", field(at, long), tick(at));
const point = (at: Cursor) => h("li", field(at, long), tick(at));
const fact = (label: string, at: Cursor, format?: Look["format"]) =>
  h("div.fact", h("span.label", label), field(at, { size: "short", format }));

function recipe(at: Cursor): Piece {
  const ingredient = (it: Cursor) => h("li", h("b", field(it.get("amount"), short)), field(it.get("name")), tick(it));
  return h(
    "article",
    title(at.get("title")),
    paragraph(at.get("description")),
    h(
      "div.facts",
      fact("Difficulty", at.get("difficulty")),
      fact("Time", at.get("minutes"), (minutes) => `${asText(minutes)} min`),
      fact("Serves", at.get("servings")),
    ),
    h(
      "div.columns.uneven",
      h("section", h("h4", "Ingredients"), h("ul.ingredients", at.get("ingredients").each(6, ingredient))),
      h("section", h("h4", "Method"), h("ol.steps", at.get("steps").each(5, point))),
    ),
  );
}

function orders(at: Cursor): Piece {
  const rows = at.get("rows");
  const totals = Array.isArray(rows.value) ? rows.value.flatMap((row) => child(row, "total") ?? []).map(Number) : [];
  const row = (order: Cursor) => {
    const status = order.get("status");
    return h(
      "tr",
      h("td.muted", field(order.get("id"), short)),
      h("td", field(order.get("customer"), short)),
      h("td", field(order.get("city"), short)),
      h("td.muted", field(order.get("date"), short)),
      h("td.number", field(order.get("bags"), short)),
      h("td.number", field(order.get("total"), price)),
      withAttributes({ "data-status": String(status.value) }, h("td.pill", field(status, { ...short, format: words }))),
      h("td", tick(order)),
    );
  };
  const columns = ["Order", "Customer", "City", "Date", "Bags", "Total", "Status"];
  return h(
    "article",
    title(at.get("title")),
    h("p.lead", `${totals.length} orders, worth ${money.format(totals.reduce((sum, total) => sum + total, 0))}`),
    h(
      "table.orders",
      h(
        "thead",
        h(
          "tr",
          columns.map((name) => h("th", name)),
          h("td"),
        ),
      ),
      h("tbody", rows.each(10, row)),
    ),
  );
}

function itinerary(at: Cursor): Piece {
  const stop = (it: Cursor) =>
    h(
      "li",
      h("time", field(it.get("time"), short)),
      h("div", h("b", field(it.get("place"), short)), paragraph(it.get("note"))),
    );
  const day = (it: Cursor, index: number) =>
    h(
      "section",
      h("h4", `第 ${index + 1} 天 · `, field(it.get("theme"), short)),
      h("ol.timeline", it.get("stops").each(3, stop)),
    );
  return withAttributes(
    { lang: "zh-Hans" },
    h(
      "article",
      title(at.get("title")),
      paragraph(at.get("summary")),
      h("div.columns", at.get("days").each(2, day)),
      h("h4", "小贴士"),
      h("ul.points", at.get("tips").each(2, point)),
    ),
  );
}

function review(at: Cursor): Piece {
  const points = (heading: string, list: Cursor) =>
    h("section", h("h4", heading, note(list)), h("ul.points", list.each(2, point)));
  const stars = (rating: unknown) => "★".repeat(Number(rating)).padEnd(5, "☆");
  return h(
    "article",
    title(at.get("product")),
    paragraph(at.get("summary")),
    h(
      "div.facts",
      fact("Sentiment", at.get("sentiment")),
      fact("Rating", at.get("rating"), stars),
      fact("Recommended", at.get("recommended"), (yes) => (yes ? "yes" : "no")),
    ),
    h("div.columns", points("Pros", at.get("pros")), points("Cons", at.get("cons"))),
  );
}

function contacts(at: Cursor): Piece {
  const card = (person: Cursor) => {
    const name = person.get("name");
    const initials =
      typeof name.value === "string" &&
      name.value
        .match(/\p{Lu}/gu)
        ?.slice(0, 2)
        .join("");
    return h(
      "li",
      withAttributes({ "aria-hidden": "true" }, h("span.avatar", initials)),
      h(
        "div",
        h("div", h("b", field(name)), tick(person)),
        h("div.muted", field(person.get("role"), short), " · ", field(person.get("company"), short)),
        h("div.email", field(person.get("email"))),
      ),
    );
  };
  return h("article", h("h3", "Speakers"), h("ul.people", at.get("contacts").each(8, card)));
}

function guide(at: Cursor): Piece {
  const section = (it: Cursor) => h("section", h("h4.heading", field(it.get("heading"))), paragraph(it.get("body")));
  return h("article", title(at.get("title")), at.get("sections").each(6, section));
}

/** Draws a list of parts: text, tool calls and an answer. */
function parts(at: Cursor, request: unknown): Piece {
  const tools = (child(request, "tools") as unknown[]).map((tool) => child(tool, "function"));
  const part = (it: Cursor) => {
    const { value: type } = it.get("type");
    if (type === "json") return generic(it.get("value"), schemaOf(request));
    if (type !== "tool_call") return paragraph(it.get("text"));
    const tool = tools.find((candidate) => child(candidate, "name") === it.get("name").value);
    const name = h("h4", h("code", field(it.get("name"))), tick(it));
    return h("section.call", name, generic(it.get("arguments"), child(tool, "parameters")));
  };
  return h("article.parts", at.each(1, part));
}

function schemaOf(request: unknown): unknown {
  return ["response_format", "json_schema", "schema"].reduce(child, request);
}

const bespoke = new Map([
  ["demo-recipe", recipe],
  ["demo-table", orders],
  ["demo-chinese", itinerary],
  ["demo-messy", review],
  ["demo-repair", contacts],
  ["demo-cutoff", guide],
]);

/** Returns the view of a scenario: its own if it has one, or else one that follows its tools or its schema. */
export function viewOf(name: string, request: unknown): View {
  if (Array.isArray(child(request, "tools"))) return (at) => parts(at, request);
  return bespoke.get(name) ?? ((at) => generic(at, schemaOf(request)));
}
