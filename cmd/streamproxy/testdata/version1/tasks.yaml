# A task with most kinds of setting. The checkpoints beside it hold a scripted model's answers.
tasks:
  all:
    model: m
    input_schema: {required: [text]}
    last_resorts: [{default: {}}]
    steps:
      - name: first
        system: Be brief.
        prompt: Greet {{.text}}
        schema: {type: object}
        params: {temperature: 0}
        repair: {attempts: 2, model: large}
        fallbacks: [{model: other}]
        show: true
      - switch: first.echo
        cases: {never: say}
        default: say
  say:
    model: m
    prompt: Say {{.text}}
    schema: {type: object, properties: {echo: {type: string}}, required: [echo]}
    last_resorts:
      - xml
      - relaxed: {type: object}
      - rules: {patterns: {echo: 'Say .*'}}
