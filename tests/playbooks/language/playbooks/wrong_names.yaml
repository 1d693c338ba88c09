workload: {region: eu}
keychain: [{name: shop}]
workbook: {greet: {kind: noop}}
executor: {spec: {final_step: tidy}}                      #! no step 'tidy'
workflow:
  - step: one
    loop: {in: [1], iterator: n}
    tool:
      - a:
          kind: noop
          args:
            fine: "{{ [n, iter.index, region, ctx.seen, ctx.other | default(1), b, two is defined, keychain.shop] }}"
            a: "{{ workload.regoin }}"                    #! Did you mean 'region'?
            b: "{{ ctx.sen }}"                            #! Did you mean 'seen'?
            c: "{{ iter.item }}"                          #! 'item'
            d: "{{ worklod.region }}"                     #! Did you mean 'workload'?
            e: "{{ outcome.status }}"                     #! not defined here
            f: "{{ keychain.shoe }}"                      #! Did you mean 'shop'?
            g: "{{ 1 + }}"                                #! malformed
            h: "{{ region | uper }}"                      #! Did you mean 'upper'?
            i: "{{ region | identifier }}"                #! not SQL
          spec:
            policy:
              rules:
                - when: "{{ outcome.staus == 'ok' }}"     #! Did you mean 'status'?
                  then: {do: jump, to: bb}                #! Did you mean 'b'?
                - else:
                    then:
                      set_ctx: {seen: "{{ keychain.shop }}"}  #! not defined here
      - b: {kind: workbook, name: great}                  #! Did you mean 'greet'?
      - c: {kind: http, url: "https://a.example", auth: shp}  #! Did you mean 'shop'?
      - d: {kind: playbook, path: absent.yaml}            #! no playbook absent.yaml
    next:
      arcs:
        - step: two
          when: "{{ event.name == 'loop.dnoe' }}"         #! Did you mean 'loop.done'?
        - step: tree                                      #! Did you mean 'three'?
  - step: two
    join: {steps: [one, three]}                           #! has no arc
  - step: three                                           #! unreachable
