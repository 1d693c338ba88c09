workload: {region: eu, input: a.csv, item: 1, n: 1}
schedule:
  - {name: a, cron: "0 25 * * *"}                         #! The hour of `cron` cannot be '25'
  - {name: b, cron: "0 0 30 2 *"}                         #! never comes
  - {name: c, cron: "12:30"}                              #! five fields
workflow:
  - step: region
    tool:
      - page: {kind: noop, result: "{{ data.result }}"}   #! can only end after
      - data: {kind: noop, result: "{{ last.result }}"}   #! can only end after
      - last-one: {kind: noop, result: "{{ [last is defined, page.results, page.status != 'ok'] }}"}
    next: load-data
  - step: load-data
    tool:
      - {kind: noop, result: "{{ region }}"}              #! Write workload.region
      - {kind: noop, result: "{{ input }}"}               #! Write workload.input
      - {kind: noop, result: "{{ load-data.result }}"}    #! Rename it load_data
      - {kind: noop, until: "{{ outcome.status in ['ok', 'failed'] }}"}  #! never 'failed'
      - {kind: sleep, until_time: 12:30}                  #! with its offset
      - {kind: python, code: "result = '{{ workload.n }}'"}  #! takes no template
      - {kind: python, code: "result = {{ m }}"}          #! takes no template
      - {kind: python, call: "jobs.py:greet", args: {nme: a}}  #! Is 'nme' meant
      - {kind: python, call: "jobs.py:greet", args: {name: a, greting: b}}  #! Did you mean 'greeting'?
      - kind: transform
        job: jobs.py:Sale
        inputs: in.csv
        outputs:
          table: sales
          store: w.duckdb
          kind: scd2
          key: id
          audits:
            - unique: [ID, valid_from]
            - unique: idd                                 #! Did you mean 'id'?
            - between: {column: amont, low: 0}            #! Did you mean 'amount'?
      - page:                                             #! Indent the task's keys
        kind: noop
    next:
      - pull
      - {step: last, when: "{{ event.name == 'step.failed' }}"}
      - last                                              #! never taken
  - step: pull
    loop: {in: [1]}
    tool:
      - page: {kind: noop, result: "{{ item }}"}
      - data: {kind: noop}
    compensate: {kind: noop, result: "{{ iter.item }}"}   #! once for the whole step
    next: last
  - step: last
    set:
      ctx.a: "{{ pull.page.manifets }}"                   #! Did you mean 'manifest'?
      ctx.b: "{{ pull.pgae.manifest }}"                   #! Did you mean 'page'?
      ctx.c: "{{ pull.data.manifest }}"                   #! Rename the task
      ctx.d: "{{ 'done' == pull.status }}"                #! never 'done'
      ctx.e: "{{ pull.page.result.status == 'done' }}"
