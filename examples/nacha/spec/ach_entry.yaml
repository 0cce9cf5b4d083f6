entity: ACH_ENTRY
mode: append
key: [FILE_DATE, BATCH_NO, TRACE_NO]
calendar: any
header: false # no row of column names

manifest:
  # The file header record picks this spec, and gives the creation date. 094101 is the record size and format.
  header: "1{any:22}{date:yyMMdd}{any:5}094101*"
  # The file control record: batch and block counts, entry and addenda count, entry hash, debit and credit totals.
  trailer: "9{any:12}{count+7*:8}{any:10}{sum:DEBIT:12}{sum:CREDIT:12}*"

records:
  take: "6*" # entry details
  groups: { file: "1*", batch: "5*" }
  skip: ["7*", "8*", "9999999999999999999999*"] # addenda, batch controls, and the padding of the last block

columns:
  FILE_DATE: { type: date, format: yyMMdd, group: file, position: { start: 24, width: 6 } }

  COMPANY: { type: text, group: batch, position: { start: 5, width: 16 } }
  COMPANY_ID: { type: text, group: batch, position: { start: 41, width: 10 } }
  SEC_CODE: { type: text, group: batch, width: 3 }
  DESCRIPTION: { type: text, group: batch, width: 10 }
  EFFECTIVE_ON: { type: date, format: yyMMdd, map: { "000000": null }, group: batch, position: { start: 70, width: 6 } }
  BATCH_NO: { type: integer, group: batch, position: { start: 88, width: 7 } }

  TRANSACTION_CODE: { type: integer, required: true, position: { start: 2, width: 2 } }
  ROUTING_NO: { type: text, width: 9 }
  ACCOUNT_NO: { type: text, width: 17 }
  AMOUNT: { type: decimal, scale: 2, impliedDecimals: true, required: true, width: 10 }
  RECEIVER_ID: { type: text, width: 15 }
  RECEIVER: { type: text, width: 22 }
  TRACE_NO: { type: text, position: { start: 80, width: 15 } }

derive: # a transaction code that ends in 5 to 9 is a debit
  DEBIT: { type: decimal, scale: 2, from: case when TRANSACTION_CODE % 10 >= 5 then AMOUNT else 0 end }
  CREDIT: { type: decimal, scale: 2, from: AMOUNT - DEBIT }

checks: # international and accounting batches have other layouts
  domestic: { assert: "SEC_CODE not in ('IAT', 'ADV')" }
