// Runs the jobs on standard input with Node's clients, and prints what each gave or threw.

import { stdin, stdout } from "node:process";
import { json } from "node:stream/consumers";
import { createAnthropic } from "@ai-sdk/anthropic";
import { createOpenAI } from "@ai-sdk/openai";
import Anthropic from "@anthropic-ai/sdk";
import { generateText, Output, streamText, tool } from "ai";
import OpenAI from "openai";
import { zodFunction, zodResponseFormat, zodResponsesFunction, zodTextFormat } from "openai/helpers/zod";
import { z } from "zod";

globalThis.AI_SDK_LOG_WARNINGS = false;

const contact = z.object({ name: z.string(), age: z.number().int().min(0) });
const question = [{ role: "user", content: "Who wrote the first program?" }];
const save = { name: "save", parameters: contact };

const openaiAt = (job) => new OpenAI({ baseURL: `${job.url}/v1`, apiKey: job.key, maxRetries: 0 });
const anthropicAt = (job) => new Anthropic({ baseURL: job.url, apiKey: job.key, maxRetries: 0 });
const providerAt = (job) => ({ baseURL: `${job.url}/v1`, apiKey: job.key });

async function withAI(job, model, providerOptions) {
  const ask = { model, messages: question, maxRetries: 0, maxOutputTokens: 99, providerOptions };
  if (job.tools) ask.tools = { save: tool({ inputSchema: contact }) };
  else ask.output = Output.object({ schema: contact });
  let failure;
  const result = job.stream ? streamText({ ...ask, onError: ({ error }) => (failure ??= error) }) : await generateText(ask);
  await result.consumeStream?.();
  if (failure) throw failure;
  return job.tools ? (await result.toolCalls)[0].input : await result.output;
}

// Each of these gives the answer, or else the arguments of the call.
const clients = {
  async chat(job) {
    const api = openaiAt(job).chat.completions;
    const asked = job.tools ? { tools: [zodFunction(save)] } : { response_format: zodResponseFormat(contact, "contact") };
    const ask = { model: job.model, messages: question, ...asked };
    const { message } = (await (job.stream ? api.stream(ask).finalChatCompletion() : api.parse(ask))).choices[0];
    return job.tools ? message.tool_calls[0].function.parsed_arguments : message.parsed;
  },
  async responses(job) {
    const api = openaiAt(job).responses;
    const asked = job.tools ? { tools: [zodResponsesFunction(save)] } : { text: { format: zodTextFormat(contact, "contact") } };
    const ask = { model: job.model, input: question, ...asked };
    const response = await (job.stream ? api.stream(ask).finalResponse() : api.parse(ask));
    return job.tools ? response.output.at(-1).parsed_arguments : response.output_parsed;
  },
  async messages(job) {
    const api = anthropicAt(job).messages;
    const schema = z.toJSONSchema(contact);
    const asked = job.tools ? { tools: [{ name: "save", input_schema: schema }] } : { output_config: { format: { type: "json_schema", schema } } };
    const ask = { model: job.model, messages: question, max_tokens: 99, ...asked };
    const block = (await (job.stream ? api.stream(ask).finalMessage() : api.create(ask))).content.at(-1);
    return job.tools ? block.input : JSON.parse(block.text);
  },
  ai_chat: (job) => withAI(job, createOpenAI(providerAt(job)).chat(job.model)),
  ai_responses: (job) => withAI(job, createOpenAI(providerAt(job)).responses(job.model)),
  ai_messages: (job) => withAI(job, createAnthropic(providerAt(job))(job.model), { anthropic: { structuredOutputMode: "outputFormat" } }),

  // Gives all that the SDK's helper gathers of a stream.
  gather(job) {
    const ask = { model: job.model, ...job.body };
    if (job.dialect === "anthropic") return anthropicAt(job).messages.stream({ messages: question, max_tokens: 99, ...ask }).finalMessage();
    if (job.dialect === "responses") return openaiAt(job).responses.stream({ input: question, ...ask }).finalResponse();
    return openaiAt(job).chat.completions.stream({ messages: question, ...ask }).finalChatCompletion();
  },
};

const results = [];
for (const job of await json(stdin)) {
  try {
    results.push({ value: await clients[job.client](job) });
  } catch (error) {
    results.push({ error: error instanceof Error ? `${error.name}: ${error.message}` : JSON.stringify(error) });
  }
}
stdout.write(JSON.stringify(results));
