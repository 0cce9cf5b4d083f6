job: MASTER
schedule: { calendar: workdays } # add at: "06:00" to run it every morning
ready: { loaded: [SECURITY] }
steps:
  - extract:
      connection: target
      entity: SECURITY_MASTER
      sql: >
        select distinct isin from ods.security_history
        where _valid_from <= :date and (_valid_to is null or _valid_to > :date) order by isin
  - export: { entity: SECURITY_MASTER, changes: true, to: "outbox/securities-{date:yyyyMMdd}.txt" }
