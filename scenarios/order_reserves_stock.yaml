# Two sessions with different owners wake each other.
title: An order for ${quantity} of 10 in stock ends at ${ending}
actors: [shop, depot]

bundles:
  order: {file: ../bundles/order_and_warehouse.json, owner: shop}
  warehouse: {file: ../bundles/order_and_warehouse.json, owner: depot}

cases:
  - {quantity: 10, reserved: valid, ending: confirm}
  - {quantity: 11, reserved: invalid, ending: cancel}

steps:
  - start: warehouse
    payload: {stock: 10}
    allow:
      reserve: {internal: [shop], from: [order.PlaceOrder]}
  - {wait: warehouse, for: reserve, status: waiting}

  - start: order
    payload: {sku: LAMP-7, quantity: $quantity, shop: $shop, depot: $depot, depotSession: $warehouse.id}
    allow:
      await_stock: {internal: [depot], from: [warehouse.Reserve]}

  # Well inside the order's own ten minutes, so it was the warehouse that moved it on.
  - {wait: order, for: $ending, timeout: 30s}
  - expect: warehouse
    steps: {reserve: $reserved}
