entity: ACCOUNT
mode: snapshot
key: [ACCOUNT_NO]
id: ACCOUNT_ID
calendar: workdays
due: never
columns:
  ACCOUNT_NO: { type: text, strip: " -" }
  PRODUCT: text
