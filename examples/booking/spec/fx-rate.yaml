entity: FX_RATE
mode: snapshot
key: [CURRENCY]
calendar: workdays
due: never
columns:
  CURRENCY: text
  RATE: { type: decimal, scale: 4, required: true, min: 0.0001 }
