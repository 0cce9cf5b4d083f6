# The job sends the day's list of ISINs. Each takes its values from the first source that has it.
entity: SECURITY_MASTER
mode: snapshot
key: [ISIN]
id: SECURITY_ID
calendar: workdays
due: never
columns:
  ISIN: text
lookups:
  best: { entity: SECURITY, on: { ISIN: ISIN } }
derive:
  NAME: { type: text, from: best.NAME }
  KIND: { type: text, from: best.KIND }
  ISSUER_CODE: { type: text, from: best.ISSUER_CODE }
  MATURES_ON: { type: date, from: best.MATURES_ON }
