workload: {store: w.duckdb}
workflow:
  - step: write
    tool:
      - table: {kind: transform, job: "jobs.py:Sale", inputs: in.csv, outputs: {table: sales, store: "{{ workload.store }}", kind: scd2, key: id}}
      - file: {kind: transform, job: "jobs.py:Sale", inputs: in.csv, outputs: out/sales.parquet}
      - first: {kind: transform, job: "jobs.py:Renamed", inputs: in.csv, outputs: twice.csv}
      - second: {kind: transform, job: "jobs.py:Sale", inputs: in.csv, outputs: twice.csv}
    next: read
  - step: read
    tool:
      - kind: transform
        job: jobs.py:Renamed
        inputs: {table: Sales, store: ./w.duckdb}   #! 'amounts' is missing. Did you mean 'amount'? #! 'day' is date
        outputs: a.csv
      - kind: transform
        job: jobs.py:Version
        inputs: out/*.parquet                       #! 'is_current' is missing
        outputs: b.csv
      - kind: transform
        job: jobs.py:Version
        inputs: in.csv
        outputs: c.csv
      - {kind: transform, job: "jobs.py:Version", inputs: {table: sales, store: w.duckdb}, outputs: d.csv}
      - {kind: transform, job: "jobs.py:Lenient", inputs: out, outputs: e.csv}
      - {kind: transform, job: "jobs.py:Sale", inputs: twice.csv, outputs: f.csv}
      - {kind: transform, job: "jobs.py:Sale", inputs: "{{ _prev.outputs.result.path }}", outputs: g.csv}
      - {kind: transform, job: "jobs.py:Version", inputs: "{{ _prev.outputs.result.path }}", outputs: h.csv}  #! 'is_current'
      - kind: transform
        job: jobs.py:since
        params: {first: soon}                       #! not a date
        inputs:                                     #! needs the input 'sales'
          sale: in.csv                              #! Did you mean 'sales'?
        outputs:
          result:
            table: t
            store: w.duckdb
            kind: merge
            key: idd                                #! Did you mean 'id'?
      - kind: transform
        job: jobs.py:Sale
        inputs: {path: in.csv, seperator: ";"}      #! Did you mean 'separator'?
        outputs: {table: t, store: w.duckdb, kind: merge}  #! needs key=
      - {kind: transform, job: absent.json, outputs: i.csv}  #! no file absent.json
