warehouse: elt
schedule: 15 minutes
models:
  - name: subscriber
    key: id
    attributes:
      - status
      - {field: source, history: scd0}
    relations:
      - {field: account_id, entity: account}
  - name: account
    key: id
    attributes:
      - {field: plan, history: full}
  - name: payment
    key: id
    attributes:
      - {field: amount, type: "number(10,2)"}
    relations:
      - {field: account_id, entity: account}
snapshots:
  - {name: accounts, entity: account, schedule: using cron 0 */6 * * * UTC}
marts:
  - name: revenue_by_plan
    query: >
      select a.plan, sum(p.amount) as revenue
      from dma.payment p join dma."ACCOUNT" a on a.natural_key = p."ACCOUNT"
      group by a.plan
