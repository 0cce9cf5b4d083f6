entity: BOOKING
mode: append
key: [BOOKING_NO]
calendar: workdays
due: never
maxRejects: 10
reconcile: { by: [TYPE] }
columns:
  BOOKING_NO: integer
  TYPE: { type: text, required: true, values: [DEPOSIT, WITHDRAWAL, FX_DEAL] }
  BOOKED_ON: { type: date, required: true, format: dd.MM.yyyy, max: 0d }
  ACCOUNT_NO: { type: text, required: true, strip: " -" }
  DEALER_CODE: { type: text, map: { NONE: null } }
  CURRENCY: { type: text, default: PLN }
  AMOUNT: { type: decimal, scale: 2, required: true }
lookups:
  account: { entity: ACCOUNT, on: { ACCOUNT_NO: ACCOUNT_NO }, missing: warn }
  dealer: { entity: DEALER, on: { DEALER_CODE: DEALER_CODE } } # no code looks nothing up; a wrong one is rejected
  fx: { entity: FX_RATE, on: { CURRENCY: CURRENCY }, asOf: BOOKED_ON, when: "CURRENCY <> 'PLN'" }
derive:
  ACCOUNT_ID: { type: integer, from: account.ACCOUNT_ID }
  DEALER_ID: { type: integer, from: dealer.DEALER_ID }
  AMOUNT_LOCAL: { type: decimal, scale: 2, from: "case when CURRENCY = 'PLN' then AMOUNT else round(AMOUNT * fx.RATE, 2) end" }
checks:
  deposit-adds: { when: "TYPE = 'DEPOSIT'", assert: AMOUNT > 0 }
  withdrawal-takes: { when: "TYPE = 'WITHDRAWAL'", assert: AMOUNT < 0 }
  deal-has-dealer: { when: "TYPE = 'FX_DEAL'", assert: "DEALER_ID is not null and CURRENCY <> 'PLN'" }
