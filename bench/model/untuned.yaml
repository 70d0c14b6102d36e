# Tasks on which no prompt was tuned; docs/real-model.md has the method. Constrained
# decoding is off, so the schema goes in the prompt.
upstreams:
  free: {url: "http://127.0.0.1:8081/v1", schemas: prompt}

x-common: &common
  model: local
  params: {temperature: 0.7, max_tokens: 300}

tasks:
  journey:
    <<: *common
    prompt: "Fill in a booking for this request.\n\n{{.text}}"
    schema:
      type: object
      properties:
        from: {type: string}
        to: {type: string}
        date: {type: string, format: date}
        travellers: {type: integer, minimum: 1}
        class: {enum: [first, second]}
      required: [from, to, date, travellers, class]
      additionalProperties: false

  flat:
    <<: *common
    prompt: "Read this advertisement.\n\n{{.text}}"
    schema:
      type: object
      properties:
        address:
          type: object
          properties: {street: {type: string}, town: {type: string}}
          required: [street, town]
          additionalProperties: false
        rooms: {type: integer}
        rent: {type: number, description: For one month}
        pets: {type: boolean}
      required: [address, rooms, rent, pets]
      additionalProperties: false

  fault:
    <<: *common
    prompt: "Log this report for the caretaker.\n\n{{.text}}"
    schema:
      type: object
      properties:
        device: {type: string, maxLength: 40}
        floor: {type: integer, minimum: 0}
        urgency: {enum: [low, high]}
        phone: {type: string}
      required: [device, floor, urgency]
      additionalProperties: false

  birds:
    <<: *common
    prompt: "List the birds that were seen.\n\n{{.text}}"
    schema:
      type: array
      minItems: 1
      items:
        type: object
        properties: {species: {type: string}, count: {type: integer, minimum: 1}}
        required: [species, count]
        additionalProperties: false

  towns:
    <<: *common
    prompt: "Where does this coach stop?\n\n{{.text}}"
    schema: {type: array, items: {type: string}, minItems: 1, maxItems: 6}

  language:
    <<: *common
    prompt: "In which language is this sentence?\n\n{{.text}}"
    schema: {enum: [English, French, German, Spanish]}
