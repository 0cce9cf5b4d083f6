entity: TAX
mode: append
key: [BILL_NO, LINE_NO]
sources: [DEL01, MUM02, BLR03] # or a sites file that a job shares
due: never
maxRejects: 100% # exceptions never hold up a site's other lines
reconcile: { by: [RATE] }
columns:
  BILL_NO: text
  LINE_NO: integer
  RATE: { type: decimal, scale: 2, required: true, strip: "%", values: [18, 12, 11, 14, 0, 5] }
  TAXABLE: { type: decimal, scale: 2, required: true }
  TOTAL: { type: decimal, scale: 2, required: true } # the tax charged
checks:
  zero-rate: { when: RATE = 0, assert: TOTAL between -2 and 2 }
