warehouse: compute_wh
schedule: 1 minute
models:
  - name: subscriber
    key: id
    attributes:
      - name                                        # VARCHAR, latest value
      - {field: source, history: scd0}              # first value
      - {field: address.city, name: city}
      - {field: score, type: "number(5,1)", history: full}
    relations:
      - {field: account_id, entity: account}
  - name: account
    key: id
    attributes: [plan]
snapshots:
  - {name: subscribers, entity: subscriber, schedule: using cron 0 0 * * * UTC}
marts:
  - name: cities
    query: select city, count(*) as subscribers from dma.subscriber group by city
