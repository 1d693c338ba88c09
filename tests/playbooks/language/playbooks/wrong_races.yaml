workflow:
  - step: each
    loop: {in: [1, 2], spec: {mode: parallel}}
    tool:
      - {kind: noop, set: {iter.t: "{{ ctx.s + item }}"}}   #! Parallel iterations set ctx.s
      - {kind: noop, args: {s: "{{ ctx.get('s') }}"}}       #! Parallel iterations set ctx.s
      - {kind: noop, args: {all: "{{ ctx }}"}}              #! set ctx.s #! set ctx.t
      - {kind: noop, args: {n: "{{ ctx.get('n') }}"}, set: {ctx.s: "{{ iter.t }}", ctx.t: "{{ ctx.t + ctx.s }}"}}
    set: {ctx.n: "{{ ctx.s }}"}
    next: {spec: {mode: inclusive}, arcs: [left, right]}
  - step: left
    tool: {kind: noop, result: "{{ ctx.n + ctx.t }}"}       #! the step 'right' may set it too
    next: onward
  - step: onward
    set: {ctx.n: "{{ left.result }}"}
    next: meet
  - step: right
    set: {ctx.n: "{{ ctx.n + 1 }}", ctx.t: 1}
    next: meet
  - step: meet
    tool: {kind: noop, result: "{{ ctx.n }}", set: {ctx.n: "{{ outcome.result + 1 }}"}}
