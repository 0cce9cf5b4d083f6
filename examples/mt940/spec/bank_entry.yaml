entity: BANK_ENTRY
mode: append
key: [ACCOUNT, STATEMENT, ENTRY]
calendar: any
convert: mt940
manifest:
  name: "statement-{date:yyyyMMdd}.sta"
columns:
  ACCOUNT: text
  STATEMENT: text
  ENTRY: integer
  VALUE_DATE: { type: date, format: yyMMdd }
  CURRENCY: { type: text, length: 3 }
  AMOUNT: { type: decimal, scale: 2, decimalMark: "," }
  DETAILS: text
