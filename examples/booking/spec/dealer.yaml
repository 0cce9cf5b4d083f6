entity: DEALER
mode: snapshot
key: [DEALER_CODE]
id: DEALER_ID
calendar: any # sent only when it changes
due: never
columns:
  DEALER_CODE: text
  DESK: text
