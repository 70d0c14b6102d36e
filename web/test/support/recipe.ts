import { z } from "zod";

export const Recipe = z.object({ title: z.string(), minutes: z.number().optional(), steps: z.array(z.string()) });

const task = { model: "mock", prompt: "Write a recipe for {{.dish}}.", schema: z.toJSONSchema(Recipe) };

/** A configuration with a public task and one that needs the key. */
export const config = { tasks: { recipe: { ...task, public: true }, secret: { ...task, raw: true } } };

export const key = "a-key-that-only-the-tests-know";
