entity: DOOR_EVENT
mode: append
key: [EVENT_ID]
# Several files a date, in the order of the time in their names. An hour with no events has no file.
sequence: any
manifest:
  name: "doors-{date:yyyyMMddHH}.csv"
  trailer: "END,{count}"
columns:
  EVENT_ID: integer
  AT: timestamp
  DOOR: text
  RESULT: { type: text, values: [opened, refused] }
