# Tasks for the upstream that the command line names:
#
#   export OPENAI_API_KEY=sk-...
#   streamproxy --upstream https://api.openai.com/v1 --config examples/streamproxy.yaml
#   curl -N localhost:8080/v1/tasks/recipe --json '{"dish": "leek soup"}'
#
# docs/configuration.md lists every key.

x-model: &model gpt-4o-mini

tasks:
  recipe:
    model: *model
    prompt: "Write a recipe for {{.dish}}.{{with .diet}} Make it {{.}}.{{end}}"
    schema: recipe.schema.json
    input_schema:
      properties:
        dish: {type: string, maxLength: 200}
        diet: {enum: [vegan, vegetarian, gluten-free]}
    params: {temperature: 0.7}
    public: true

  # If the model's JSON cannot be repaired, it is asked for XML; then a pattern reads the input.
  contact:
    model: *model
    prompt: |
      Who wrote this message?

      {{.text}}
    schema:
      type: object
      properties:
        name: {type: string}
        email: {type: string, format: email}
      required: [name, email]
    last_resorts:
      - xml
      - rules:
          input: text
          patterns: {email: '[\w.+-]+@[\w-]+(?:\.[\w-]+)+'}

  # The first step's answer picks the second, and so the schema.
  support:
    model: *model
    steps:
      - name: triage
        prompt: "What kind of ticket is this? {{.text}}"
        schema:
          type: object
          properties:
            kind: {enum: [bug, other]}
          required: [kind]
      - switch: triage.kind
        cases: {bug: bug-report}
        default: contact

  bug-report:
    model: *model
    prompt: "Turn this ticket into a bug report: {{.text}}"
    schema:
      type: object
      properties:
        summary: {type: string}
        steps: {type: array, items: {type: string}}
      required: [summary, steps]
