entity: ISSUER
mode: snapshot
key: [ISSUER_CODE]
calendar: any
due: never
columns:
  ISSUER_CODE: text
  NAME: text
  PARENT_CODE: { type: text, references: ISSUER }
