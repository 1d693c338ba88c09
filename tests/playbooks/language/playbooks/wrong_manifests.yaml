workflow:
  - step: pull
    tool: [fetch: {kind: noop}]
    set:
      ctx.pages: "{{ fetch.manifest }}"
      ctx.all: "{{ ctx.all | default([]) + [fetch.manifest] }}"
    next:
      - {step: pull, when: "{{ outcome.result.more }}"}
      - {step: load, args: {pages: "{{ outcome.manifest }}"}}   #! may run again before 'load'
  - step: load
    tool:
      - {kind: noop, result: "{{ pull.fetch.manifest }}"}       #! may run again before 'load'
      - {kind: noop, result: "{{ pull.fetch }}"}                #! may run again before 'load'
      - {kind: noop, result: "{{ ctx.pages }}"}                 #! may run again before 'load'
      - {kind: noop, result: "{{ [pull.result, ctx.all] }}"}
    next: again
  - {step: again, tool: [fetch: {kind: noop}], next: each_time}
  - step: each_time
    tool: {kind: noop, result: "{{ again.fetch.manifest }}"}
    next: [{step: again, when: "{{ again.result.more }}"}, stream]
  - step: stream
    until: "{{ not fetch.result.more }}"
    tool:
      - fetch: {kind: noop}
      - kind: transform
        job: jobs.py:Sale
        inputs: "{{ fetch.manifest }}"                          #! the pages that it has loaded
        outputs: {table: sales, store: w.duckdb, kind: append}
