apiVersion: noetl.io/v2
kind: Playbook
metadata: {name: pull}
workload: {api: "https://shop.example"}
workflow:
  - step: pull
    tool:
      - page:
          kind: http
          url: "{{ workload.api }}/items"
          spec:
            policy:
              rules:
                - when: "{{ outcome.status == 'error' and outcome.http.status in [429,503] }}"
                  then: { do: retry, attempts: 4, backoff: exponential, delay: 2.0 }
                - else:
                    then: { do: continue, set_ctx: {seen: true}, set_iter: {page: 1} }
      - kind: noop
    next:
      spec: { mode: exclusive }
      arcs:
        - step: end
          when: "{{ event.name == 'step.done' }}"
          args: {n: 1}
  - step: end
