entity: SECURITY
mode: snapshot
key: [ISIN]
sources: [CUSTODY, TRADING, VENDOR] # the most trusted first
calendar: workdays
due: never
maxRejects: 10
columns:
  ISIN: { type: text, strip: " -", pattern: '[A-Z]{2}[A-Z0-9]{9}\d' }
  NAME: { type: text, required: true, strip: "#*~^" }
  KIND: { type: text, map: { EQ: SHARE, COM: SHARE, FI: BOND, BD: BOND }, values: [SHARE, BOND] }
  ISSUER_CODE: { type: text, required: true, references: ISSUER }
  MATURES_ON: { type: date, min: -75y, max: +75y }
