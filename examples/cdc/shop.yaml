name: shop
checks: true

sources:
  # A table that a replication tool keeps equal to the CRM's.
  - name: crm
    delivery: in_place
    columns: {customer_id: VARCHAR, email: VARCHAR, tier: VARCHAR}

  # The change log of the order database. A delete has only the key.
  - name: order_log
    deleted: "event:op = 'd'"
    columns: {event: VARIANT}
    derived:
      - {name: order_id, sql: "COALESCE(event:after.id, event:before.id)", type: VARCHAR}
      - {name: customer_id, sql: "event:after.customer", type: VARCHAR}
      - {name: state, sql: "event:after.state", type: VARCHAR}
      - {name: changed_at, sql: "event:at", type: TIMESTAMP_NTZ}
    applied_time: changed_at

hubs:
  - {name: customer, key: customer_id, from: [crm, order_log]}
  - {name: order, key: order_id, from: order_log}

links:
  - {name: sale, hubs: [order, customer], from: order_log}

satellites:
  - {name: customer, parent: customer, from: crm, payload: [email, tier]}
  - {name: customer_status, parent: customer, from: crm, kind: status}
  - {name: order, parent: order, from: order_log, payload: state}
  - {name: order_status, parent: order, from: order_log, kind: status}
  - {name: sale, parent: sale, from: order_log, kind: effectivity, driving: order}
