# Tasks for a trial on a small real model; docs/real-model.md has the method. Each
# runs with the engine's constrained decoding off, and as NAME-constrained with it on.
upstreams:
  free: {url: "http://127.0.0.1:8081/v1", schemas: prompt}
  constrained: {url: "http://127.0.0.1:8081/v1"}

tasks:
  contact: &contact
    upstream: free
    model: local
    params: {temperature: 0.7, max_tokens: 300}
    prompt: |-
      Extract the contact from this text as JSON with the keys name, email and age.

      {{.text}}
    schema:
      type: object
      properties:
        name: {type: string, minLength: 1}
        email: {type: string, format: email}
        age: {type: integer, minimum: 0, maximum: 120}
      required: [name, email, age]
      additionalProperties: false
  contact-constrained: {<<: *contact, upstream: constrained}

  ticket: &ticket
    upstream: free
    model: local
    params: {temperature: 0.7, max_tokens: 300}
    prompt: |-
      Triage this support message as JSON with the keys title (a few words), category (billing, bug, feature or account)
      and priority (1 to 3, where 1 is the most urgent).

      {{.text}}
    schema:
      type: object
      properties:
        title: {type: string, maxLength: 80}
        category: {enum: [billing, bug, feature, account]}
        priority: {type: integer, minimum: 1, maximum: 3}
      required: [title, category, priority]
      additionalProperties: false
  ticket-constrained: {<<: *ticket, upstream: constrained}

  sentiment: &sentiment
    upstream: free
    model: local
    params: {temperature: 0.7, max_tokens: 300}
    prompt: |-
      判断这条评论的情感。用 JSON 回答，包含 sentiment（positive、negative 或 neutral）和 subject（评论的对象）。

      {{.text}}
    schema:
      type: object
      properties:
        sentiment: {enum: [positive, negative, neutral]}
        subject: {type: string, maxLength: 30}
      required: [sentiment, subject]
      additionalProperties: false
  sentiment-constrained: {<<: *sentiment, upstream: constrained}

  order: &order
    upstream: free
    model: local
    params: {temperature: 0.7, max_tokens: 300}
    prompt: |-
      List the lines of this order as a JSON array of objects with the keys item, quantity and price.

      {{.text}}
    schema:
      type: array
      minItems: 1
      maxItems: 5
      items:
        type: object
        properties:
          item: {type: string}
          quantity: {type: integer, minimum: 1}
          price: {type: number, minimum: 0}
        required: [item, quantity, price]
        additionalProperties: false
  order-constrained: {<<: *order, upstream: constrained}

  code: &code
    upstream: free
    model: local
    params: {temperature: 0.7, max_tokens: 300}
    prompt: |-
      Give the order number in this message as a JSON string.

      {{.text}}
    schema:
      type: string
      pattern: "^[A-Z]{2}-[0-9]{4}$"
  code-constrained: {<<: *code, upstream: constrained}

  choice: &choice
    upstream: free
    model: local
    params: {temperature: 0.7, max_tokens: 300}
    prompt: |-
      Is this support message about billing, a bug, a feature or an account? Answer with one JSON string.

      {{.text}}
    schema:
      enum: [billing, bug, feature, account]
  choice-constrained: {<<: *choice, upstream: constrained}

  tools: &tools
    upstream: free
    model: local
    params: {temperature: 0.7, max_tokens: 300}
    prompt: |-
      Which tools does this sentence name?

      {{.text}}
    schema: {type: array, items: {type: string}, minItems: 1, uniqueItems: true}
  tools-constrained: {<<: *tools, upstream: constrained}
