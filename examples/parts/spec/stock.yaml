entity: STOCK
mode: snapshot
key: [SKU]
manifest:
  name: "dt={date:yyyy-MM-dd}/part-{part}*.csv"
  done: _SUCCESS
columns:
  SKU: text
  ON_HAND: { type: integer, min: 0 }
