apiVersion: noetl.io/v2
kind: Playbook
metadata: {name: everything, description: Each part of the grammar.}
workload: {regions: [eu, us]}
keychain:
  - {name: shop, kind: header, header: X-Key, env: SHOP_KEY}
workbook:
  - name: greet
    tool: {kind: python, code: "result = who", args: {who: world}}
executor:
  spec:
    entry_step: each
    final_step: tidy
    timeout: 1m
    policy:
      rules: [{when: "{{ outcome.error }}", then: {do: retry, delay: 2, backoff: exponential, max_delay: 10s}}]
limits: {jumps: 50}
schedule: [{name: daily, cron: "30 6 * * 1-5", timezone: Europe/Lisbon, workload: {}}]
workflow:
  - step: each
    desc: One pass for each region.
    loop: {in: "{{ workload.regions }}", iterator: region, spec: {mode: parallel, max_in_flight: 2, policy: {exec: local}}}
    until: "{{ _prev }}"
    tool:
      - hello: {kind: workbook, name: greet, args: {who: "{{ region }}"}}
      - page:
          kind: http
          url: https://shop.example/{{ iter.region }}
          auth: shop
          spec:
            result: {select: [{path: "$.data[0]", as: first}], ttl: 1d}
            policy: {rules: [{else: {do: break, set: {ctx: {last: "{{ outcome.result }}"}}}}]}
      - sleep: 5s
    compensate: {kind: duckdb, command: [SELECT 1]}
    next: {spec: {mode: inclusive}, arcs: [approve, {step: load, when: true, args: {n: 1}}]}
  - step: approve
    await: {signal: go, timeout: 1h}
    next: both
  - step: load
    spec: {policy: {admit: {rules: [{when: "{{ ctx.last }}", then: {allow: true}}, {else: {then: {allow: false}}}]}}}
    tool:
      - kind: transform
        job: jobs.py:since
        params: {first: 2024-01-01}
        inputs: {sales: {path: [in.csv], separator: ";", incremental: {cursor: day, lag: 1d}}}
        outputs:
          table: sales
          store: w.duckdb
          kind: merge
          key: [id]
          audits: [{unique: id}, {fresh: {column: day, within: 2d}}, {references: {column: id, table: all}}]
      - {kind: transform, job: "jobs.py:Sale", inputs: {table: sales, store: w.duckdb}, outputs: {path: out.csv}}
    set: {ctx.rows: "{{ outcome.result.rows }}"}
    next: [both]
  - step: both
    join: {mode: n_of_m, n: 2, steps: [approve, load]}
    tool: {kind: playbook, path: older.yaml, args: {api: x}}
  - step: tidy
    tool: {kind: artifact, path: summary.json, data: "{{ ctx }}"}
