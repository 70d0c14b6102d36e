openapi: 3.1.0
info:
  title: streamproxy
  version: "1"
  description: >-
    Streams a model's JSON as typed partial values, and ends with a value that passed its schema or with a failure.
    protocol.md explains the formats, resuming and the WebSocket's messages.
    The vendors' own paths, such as /v1/chat/completions, are not listed here: see drop-in.md.
  license: {name: MIT, identifier: MIT}
servers:
  - url: http://127.0.0.1:8080

paths:
  /v1/streams:
    post:
      operationId: startStream
      summary: Start a stream from a request in the upstream's own dialect
      security: [{key: []}]
      parameters:
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/attempts"
        - $ref: "#/components/parameters/fail_fast"
        - $ref: "#/components/parameters/coerce"
        - $ref: "#/components/parameters/strict"
        - $ref: "#/components/parameters/formats"
        - $ref: "#/components/parameters/raw"
        - $ref: "#/components/parameters/reasoning"
        - $ref: "#/components/parameters/detach"
        - {name: upstream, in: query, description: The name of a configured upstream., schema: {type: string}}
        - {name: repair_model, in: query, description: The model for new answers after the first., schema: {type: string}}
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, required: [model], properties: {model: {type: string}}}
      responses:
        "200": {$ref: "#/components/responses/Stream"}
        "202": {$ref: "#/components/responses/Detached"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

  /v1/tasks/{name}:
    post:
      operationId: startTask
      summary: Start a task from its inputs
      description: A public task needs no key.
      security: [{key: []}, {}]
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}}
        - $ref: "#/components/parameters/format"
        - $ref: "#/components/parameters/attempts"
        - $ref: "#/components/parameters/fail_fast"
        - $ref: "#/components/parameters/coerce"
        - $ref: "#/components/parameters/strict"
        - $ref: "#/components/parameters/formats"
        - $ref: "#/components/parameters/raw"
        - $ref: "#/components/parameters/reasoning"
        - $ref: "#/components/parameters/detach"
      requestBody:
        description: The task's inputs; with format=ag-ui, an AG-UI run.
        content:
          application/json:
            schema: {}
      responses:
        "200": {$ref: "#/components/responses/Stream"}
        "202": {$ref: "#/components/responses/Detached"}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

  /v1/streams/{id}:
    parameters:
      - {name: id, in: path, required: true, description: The stream's id, schema: {type: string}}
    get:
      operationId: followStream
      summary: Follow or resume a stream
      security: [{key: []}, {}]
      parameters:
        - $ref: "#/components/parameters/format"
        - {name: Last-Event-ID, in: header, description: The id of the last event received., schema: {type: string}}
        - {name: after, in: query, description: The same as Last-Event-ID., schema: {type: string}}
      responses:
        "200": {$ref: "#/components/responses/Stream"}
        "204": {description: That event was the ending.}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}
    delete:
      operationId: cancelStream
      summary: Cancel a stream
      security: []
      responses:
        "204": {description: The stream is being cancelled or has ended.}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

  /v1/ws:
    get:
      operationId: openSocket
      summary: Open a WebSocket that carries many streams
      security: [{key: []}, {}]
      responses:
        "101": {description: The socket is open.}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

  /healthz:
    get:
      operationId: getHealth
      summary: Say whether this node takes new streams
      security: []
      responses:
        "200":
          description: It does. It is degraded while Redis cannot be reached.
          content:
            application/json:
              schema: {type: object, required: [status], properties: {status: {enum: [ok, degraded]}}}
        4XX: {$ref: "#/components/responses/Error"}
        5XX: {$ref: "#/components/responses/Error"}

  /metrics:
    get:
      operationId: getMetrics
      summary: Prometheus metrics
      security: [{key: []}]
      responses:
        "200":
          description: The metrics.
          content:
            text/plain:
              schema: {type: string}
        4XX: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    key:
      type: http
      scheme: bearer
      description: >-
        The server's API key if it has one, which is also taken as the header X-Api-Key. Or a user's token: a JWT that
        opens only the tasks in its claim "tasks", as deployment.md explains.

  parameters:
    format:
      name: format
      in: query
      schema: {type: string, enum: [snapshot, patch, json, text, ag-ui], default: snapshot}
    attempts:
      name: attempts
      in: query
      description: The most answers to ask for, the first included. The maximum is configurable.
      schema: {type: integer, minimum: 1, maximum: 10, default: 3}
    fail_fast:
      name: fail_fast
      in: query
      description: Cancel an answer at its first certain violation, and repair from there.
      schema: {type: boolean, default: false}
    coerce:
      name: coerce
      in: query
      description: Convert values without loss where they would fail the schema as written.
      schema: {type: boolean, default: true}
    strict:
      name: strict
      in: query
      description: Take only valid JSON, as it is written, with no mending and no coercion.
      schema: {type: boolean, default: false}
    formats:
      name: formats
      in: query
      description: Check the schema's formats. A caller cannot turn that off for a task.
      schema: {type: boolean, default: true}
    raw:
      name: raw
      in: query
      description: Add raw events with the model's own text.
      schema: {type: boolean, default: false}
    reasoning:
      name: reasoning
      in: query
      description: Add reasoning events with the model's thoughts. A task must allow it.
      schema: {type: boolean, default: false}
    detach:
      name: detach
      in: query
      description: Answer 202 at once, with a URL at which to follow the stream.
      schema: {type: boolean, default: false}

  responses:
    Stream:
      description: The stream, in the format asked for.
      headers:
        Streamproxy-Stream: {description: The stream's id., schema: {type: string}}
      content:
        text/event-stream:
          schema: {type: string, description: "The formats snapshot, patch and ag-ui."}
          x-events: # the data of each event of the first two
            start: {$ref: "#/components/schemas/Start"}
            partial: {$ref: "#/components/schemas/Partial"}
            patch: {$ref: "#/components/schemas/Patch"}
            reset: {$ref: "#/components/schemas/Reset"}
            raw: {$ref: "#/components/schemas/Text"}
            reasoning: {$ref: "#/components/schemas/Text"}
            repair: {$ref: "#/components/schemas/Repair"}
            done: {$ref: "#/components/schemas/Done"}
            failed: {$ref: "#/components/schemas/Failed"}
        application/json:
          schema: {$ref: "#/components/schemas/Done"}
        text/plain:
          schema: {type: string, description: The format text.}
    Detached:
      description: The stream has started. It is cancelled if nobody follows it soon.
      content:
        application/json:
          schema:
            type: object
            required: [id, url]
            properties: {id: {type: string}, url: {type: string, format: uri-reference}}
    Error:
      description: The request was refused, or in the formats json and text its stream failed.
      headers:
        Retry-After: {description: Seconds to wait; on refusals with 429 or 503., schema: {type: integer}}
      content:
        application/json:
          schema:
            oneOf: [{$ref: "#/components/schemas/Refusal"}, {$ref: "#/components/schemas/Failed"}]

  schemas:
    Start:
      type: object
      required: [id]
      properties: {id: {type: string}}
    Partial:
      type: object
      required: [value, open]
      properties: {value: {}, invalid: {$ref: "#/components/schemas/Invalid"}, open: {$ref: "#/components/schemas/Open"}}
    Patch:
      type: object
      required: [ops, open]
      properties:
        ops:
          type: array
          items:
            type: object
            required: [op, path]
            properties:
              op: {enum: [add, replace, remove, append]}
              path: {$ref: "#/components/schemas/Pointer"}
              value: {}
        invalid: {$ref: "#/components/schemas/Invalid"}
        open: {$ref: "#/components/schemas/Open"}
    Reset:
      type: object
      required: [reason]
      properties: {reason: {type: string}}
    Text:
      type: object
      required: [text]
      properties: {text: {type: string}}
    Repair:
      type: object
      required: [attempt, errors]
      properties: {attempt: {type: integer, minimum: 2}, errors: {$ref: "#/components/schemas/Problems"}}
    Done:
      type: object
      required: [value, attempts, fixes, fix_count, usage]
      properties:
        value: {}
        attempts: {type: integer}
        fixes:
          type: array
          maxItems: 100
          items:
            type: object
            required: [kind, path]
            properties: {kind: {type: string}, path: {$ref: "#/components/schemas/Pointer"}}
        fix_count: {type: integer}
        usage: {$ref: "#/components/schemas/Usage"}
        calls: {type: integer, description: "Requests to models, retries and fallbacks included."}
        model: {type: string, description: The model that gave the answer.}
        message: {$ref: "#/components/schemas/Message"}
    Message:
      description: With tools or a conversation, the assistant's turn, to be posted back as it is.
      type: object
      required: [role, content]
      properties:
        role: {const: assistant}
        content: {type: string}
        tool_calls:
          type: array
          items:
            type: object
            required: [id, type, function]
            properties:
              id: {type: string}
              type: {const: function}
              function:
                type: object
                required: [name, arguments]
                properties: {name: {type: string}, arguments: {type: string, contentMediaType: application/json}}
        state: {type: string, description: "What the vendor needs to see again, encrypted."}
    Failed:
      type: object
      required: [code, message, errors, partial, attempts, usage]
      properties:
        code: {enum: [invalid, malformed, no_json, truncated, refused, upstream, timeout, too_large, cancelled, lost]}
        message: {type: string}
        errors: {$ref: "#/components/schemas/Problems"}
        partial: {description: The last partial; null if there was none.}
        attempts: {type: integer}
        usage: {$ref: "#/components/schemas/Usage"}
        calls: {type: integer}
        model: {type: string, description: The last model that was asked.}
        upstream:
          type: object
          description: The upstream's error, if that is the cause. Only for readers with the key.
          properties: {status: {type: integer}, code: {type: string}, retry_after: {type: integer, description: Seconds.}}
        fallback:
          type: object
          required: [source]
          properties: {source: {type: string}, value: {}}
    Refusal:
      type: object
      required: [code, message]
      additionalProperties: false
      properties:
        code:
          enum: [bad_request, bad_event_id, unauthorized, key_required, forbidden, forbidden_origin, not_found, method_not_allowed,
            too_large, unsupported_media_type, rate_limited, overloaded, draining, store_unavailable]
        message: {type: string}
        retry_after: {type: integer, description: Seconds.}
    Problems:
      type: array
      items:
        type: object
        required: [path, message]
        properties: {path: {$ref: "#/components/schemas/Pointer"}, message: {type: string}}
    Usage:
      type: object
      required: [input_tokens, output_tokens]
      properties:
        input_tokens: {type: integer}
        output_tokens: {type: integer}
        cached_tokens: {type: integer, description: Of the input.}
        reasoning_tokens: {type: integer, description: Of the output.}
        estimated: {type: boolean, description: Some tokens were reckoned from the size of the text.}
    Pointer: {type: string, format: json-pointer}
    Invalid:
      description: The values newly known to fail the schema. They add up until the first value after a reset.
      type: array
      items: {$ref: "#/components/schemas/Pointer"}
    Open:
      description: The innermost value still growing; null for none.
      type: [string, "null"]
      format: json-pointer
