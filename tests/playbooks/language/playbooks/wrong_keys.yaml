apiVersion: noetl.io/v3                             #! Did you mean 'noetl.io/v2'?
worklod: {}                                         #! Did you mean 'workload'?
limits: {jumps: 0}                                  #! 1 or more
keychain:
  - {name: a, token: plain}                         #! holds no secret
  - {name: b, kind: basic}                          #! needs `user`
schedule: {cron: daily, timezone: Mars/Base}        #! five fields #! Mars/Base
workflow:
  - step: one
    case: []                                        #! 'case' is unknown
    loop:
      in: regions                                   #! must be a list
      spec: {mode: paralel}                         #! Did you mean 'parallel'?
    tool:
      - a: {kind: htp}                              #! Did you mean 'http'?
      - b:                                          #! needs `url`
          kind: http
          uri: https://shop.example                 #! Did you mean 'url'?
          timeout: soon                             #! number of seconds
      - b: {kind: noop}                             #! have the label 'b'
      - c: {knid: noop}                             #! Is 'knid' meant
      - d:
          kind: python
          code: |
            x = 1
            def f(:                                 #! not valid Python
          spec:
            policy:
              rules:
                - when: outcome.error               #! one expression in braces
                  then: {do: retri, attempts: 2}    #! Did you mean 'retry'?
                - when: true
                  then: {do: jump}                  #! needs `to`
                - else: {then: {set: {x: 1}}}       #! cannot be set here
                - else: {then: {do: fail}}          #! never tried
      - e: {kind: python, call: "jobs.py:sinse"}    #! Did you mean 'since'?
      - f: {kind: artifact, path: a, action: put}   #! either `data` or `file`
    next: {spec: {mode: all}, arcs: [two]}          #! cannot be 'all'
  - step: two
    desc: first
    desc: second                                    #! is repeated
    spec: {policy: {admit: {rules: [{then: {allow: no}}]}}}  #! true or false
  - step: two                                       #! Two steps
  - tool: {kind: noop}                              #! needs the key `step`
