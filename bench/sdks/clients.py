"""Runs the jobs on standard input with Python's clients, and prints what each gave or raised."""

import json
import sys

import anthropic
import instructor
import openai
from pydantic import BaseModel, Field


class Contact(BaseModel):
    name: str
    age: int = Field(ge=0)


QUESTION = [{"role": "user", "content": "Who wrote the first program?"}]


def openai_at(job):
    return openai.OpenAI(base_url=job["url"] + "/v1", api_key=job["key"], max_retries=0)


def anthropic_at(job):
    return anthropic.Anthropic(base_url=job["url"], api_key=job["key"], max_retries=0)


# Each of these gives the answer, or else the arguments of the call. After a call it takes the next turn too.


def chat(job):
    api, ask = openai_at(job).chat.completions, {"model": job["model"], "messages": QUESTION}
    ask |= {"tools": [openai.pydantic_function_tool(Contact, name="save")]} if job["tools"] else {"response_format": Contact}
    if job["stream"]:
        with api.stream(**ask) as stream:
            message = stream.get_final_completion().choices[0].message
    else:
        message = api.parse(**ask).choices[0].message
    if not job["tools"]:
        return message.parsed.model_dump()
    call = message.tool_calls[0]
    api.create(model="next-turn", messages=[*QUESTION, message, {"role": "tool", "tool_call_id": call.id, "content": "saved"}])
    return call.function.parsed_arguments.model_dump()


def responses(job):
    api, ask = openai_at(job).responses, {"model": job["model"], "input": QUESTION}
    ask |= {"tools": [openai.pydantic_function_tool(Contact, name="save")]} if job["tools"] else {"text_format": Contact}
    if job["stream"]:
        with api.stream(**ask) as stream:
            response = stream.get_final_response()
    else:
        response = api.parse(**ask)
    if not job["tools"]:
        return response.output_parsed.model_dump()
    call = response.output[-1]
    result = {"type": "function_call_output", "call_id": call.call_id, "output": "saved"}
    api.create(model="next-turn", input=[*QUESTION, *response.output, result])
    return call.parsed_arguments.model_dump()


def messages(job):
    api, ask = anthropic_at(job).messages, {"model": job["model"], "messages": QUESTION, "max_tokens": 99}
    ask |= {"tools": [{"name": "save", "input_schema": Contact.model_json_schema()}]} if job["tools"] else {"output_format": Contact}
    if job["stream"]:
        with api.stream(**ask) as stream:
            message = stream.get_final_message()
    else:
        message = api.parse(**ask)
    if not job["tools"]:
        return message.parsed_output.model_dump()
    call = message.content[-1]
    result = {"role": "user", "content": [{"type": "tool_result", "tool_use_id": call.id, "content": "saved"}]}
    api.create(model="next-turn", max_tokens=99, messages=[*QUESTION, {"role": "assistant", "content": message.content}, result])
    return call.input


def with_instructor(job, client, **more):
    ask = {"model": job["model"], "messages": [*QUESTION], "response_model": Contact, "max_retries": 0, **more}
    if job["stream"]:
        *_, last = client.create_partial(**ask)
        return last.model_dump()
    return client.create(**ask).model_dump()


def instructor_chat(job):
    mode = instructor.Mode.TOOLS if job["tools"] else instructor.Mode.JSON_SCHEMA
    return with_instructor(job, instructor.from_openai(openai_at(job), mode=mode))


def instructor_responses(job):
    return with_instructor(job, instructor.from_openai(openai_at(job), mode=instructor.Mode.RESPONSES_TOOLS))


def instructor_messages(job):
    return with_instructor(job, instructor.from_anthropic(anthropic_at(job)), max_tokens=99)


def gather(job):
    """Gives all that the SDK's helper gathers of a stream."""
    ask = {"model": job["model"], "extra_body": job["body"]}
    if job["dialect"] == "anthropic":
        with anthropic_at(job).messages.stream(messages=QUESTION, max_tokens=99, **ask) as stream:
            whole = stream.get_final_message()
    elif job["dialect"] == "responses":
        with openai_at(job).responses.stream(input=QUESTION, **ask) as stream:
            whole = stream.get_final_response()
    else:
        with openai_at(job).chat.completions.stream(messages=QUESTION, **ask) as stream:
            whole = stream.get_final_completion()
    return whole.model_dump(mode="json", warnings=False)


def run(job):
    try:
        return {"value": globals()[job["client"]](job)}
    except Exception as error:  # noqa: BLE001
        return {"error": f"{type(error).__name__}: {error}"}


json.dump([run(job) for job in json.load(sys.stdin)], sys.stdout)
