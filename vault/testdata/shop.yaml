name: shop
checks: true
warehouse: compute_wh

sources:
  - name: orders
    columns: {order_id: VARCHAR, customer_id: VARCHAR, status: VARCHAR, changed_at: TIMESTAMP_NTZ}
    applied_time: changed_at

hubs:
  - {name: order, key: order_id, from: orders}
  - {name: customer, key: customer_id, from: orders}

links:
  - {name: sale, hubs: [customer, order], from: orders}

satellites:
  - {name: order, parent: order, payload: status, from: orders}
