name: fleet
checks: true
sources:
  - name: feed
    columns: {id: VARCHAR, depot: VARCHAR, street: VARCHAR, town: VARCHAR, at: TIMESTAMP_NTZ}
    derived: {name: address, sql: "street || '\n' || town", type: VARCHAR}
    load_time: at
hubs:
  - {name: van, key: id, from: feed}
  - {name: depot, key: depot, hash_key: depot, from: feed}
links: {name: parked, hubs: [van, depot], from: feed}
satellites:
  - {name: van, parent: van, from: feed, payload: depot, correct_late: true}
  - {name: depot, parent: depot, from: feed, payload: address, ghost: true}
  - {name: parked, parent: parked, from: feed, kind: effectivity, driving: van}
  - {name: seen, parent: van, from: feed, kind: status}
pits: {name: depot, parent: depot, satellites: depot}
