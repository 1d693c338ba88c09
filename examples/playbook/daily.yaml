# etlantic playbook run examples/playbook/daily.yaml --id monday
# yaml-language-server: $schema=../../etlantic/playbooks/playbook.schema.json
apiVersion: noetl.io/v2
kind: Playbook
metadata:
  name: daily
  description: Fetches each region's orders, merges the sound ones into a table, and reports on them.

workload:
  regions: [north, south, west]
  out: out

workflow:
  - step: fetch
    loop:
      in: "{{ workload.regions }}"
      iterator: region
      spec: {mode: parallel, max_in_flight: 2}
    tool:
      - land:
          kind: transform
          job: jobs.py:Order
          inputs: {fetch: "jobs.py:orders", args: {region: "{{ iter.region }}"}}
          outputs: "{{ workload.out }}/landing/{{ iter.region }}.parquet"
          spec:
            policy:
              rules:
                - when: "{{ outcome.status == 'error' and outcome.error.retryable }}"
                  then: {do: retry, attempts: 4, backoff: exponential, delay: 200ms}
    next: load

  - step: load
    tool:
      - clean:
          kind: transform
          job: jobs.py:clean
          inputs: {orders: "{{ workload.out }}/landing/*.parquet"}
          outputs:
            valid:
              table: orders
              store: "{{ workload.out }}/shop.duckdb"
              kind: merge
              key: id
              latest_by: updated_at
              audits:
                - row_count: {at_least: 1}
                - between: {column: amount, low: 0}
            invalid: {table: rejected, store: "{{ workload.out }}/shop.duckdb", kind: append}
    next:
      arcs:
        - {step: report, when: "{{ event.name == 'step.done' }}"}
        - {step: alert, when: "{{ event.name == 'step.failed' }}"}

  - step: report
    tool:
      - totals:
          kind: duckdb
          database: "{{ workload.out }}/shop.duckdb"
          command: SELECT region, count(*) AS orders, sum(amount) AS revenue FROM orders GROUP BY region ORDER BY region
      - text:
          kind: python
          call: jobs.py:report
          args: {totals: "{{ totals.result.rows }}", rejected: "{{ load.result.outputs.invalid.rows }}"}
      - save: {kind: artifact, path: "{{ workload.out }}/report.txt", data: "{{ _prev }}"}
    set:
      ctx.totals: "{{ totals.result.rows }}"
      ctx.report: "{{ save.result.ref }}"

  - step: alert
    tool:
      kind: artifact
      path: "{{ workload.out }}/alert.txt"
      data: "The load was undone. {{ load.error.message }}"
      spec: {policy: {rules: [{else: {then: {do: fail, message: "{{ load.error.message }}"}}}]}}
