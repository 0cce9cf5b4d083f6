# An example, and the spec of the files that `npm start` and `gateway init` drop. Copy it, then delete it.
entity: EXAMPLE_CUSTOMER # what the first field of a file's manifest says
mode: snapshot # each file is the whole set, so a missing key is deleted; or delta, or append
key: [CUSTOMER_ID]
calendar: daily # a file for every date, in order; or workdays, month-end, any
due: never # a real feed wants a time, such as "07:00": its file is late after that on the next day
columns:
  CUSTOMER_ID: integer
  LAST_NAME: { type: text, length: 60, required: true }
  FIRST_NAME: text
  DOB: { type: date, min: 1900-01-01 }
  CUST_SCORE: { type: decimal, scale: 2, min: 0, max: 100 }
