# Every setting is optional. ${NAME} reads the environment.

# Without a target, the tables are SQLite files under data/. After the first load, change it with "gateway move".
# target: { url: "postgres://db/ods", creds: warehouse }

inboxes: [inbox]
settle: 2s # how long a file without a byte hash must stay unchanged before it is taken
stall: 5m # how long a file that may be cut short is waited for

# timezone: Europe/Warsaw
# calendars:
#   bank: { days: workdays, monthEnd: true, holidays: [2027-01-06] }
# web: { host: 127.0.0.1, port: 8080 }
# alerts:
#   email: { url: "smtp://mail:25", from: gateway@example.com, to: [ops@example.com] }
