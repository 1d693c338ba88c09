apiVersion: noetl.io/v10
kind: Playbook
metadata: {name: pull, path: shop/pull}
workload: {api: "https://shop.example"}
workflow:
  - step: pull
    tool:
      - name: page
        kind: http
        input: {url: "{{ workload.api }}/items"}
        spec:
          policy:
            rules:
              - when: "{{ output.status == 'error' and output.http.status in [429,503] }}"
                then: { do: retry, attempts: 4, backoff: exponential, delay: 2.0 }
              - else:
                  then: { do: continue, set: {ctx.seen: true, iter.page: 1} }
      - kind: noop
    next:
      arcs:
        - {step: end, when: "{{ event.name == 'call.done' }}", set: {step.n: 1}}
  - step: end
