entity: STOP_TIME
mode: snapshot
key: [TRIP_ID, STOP_SEQUENCE]
calendar: any
manifest:
  name: "timetable-{date}.zip"
member: stop_times.txt
columns:
  TRIP_ID: { type: text, references: TRIP }
  STOP_SEQUENCE: integer
  STOP_ID: { type: text, references: STOP }
  DEPARTS_AT: time
