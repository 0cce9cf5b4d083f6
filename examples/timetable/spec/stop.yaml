entity: STOP
mode: snapshot
key: [STOP_ID]
calendar: any
manifest:
  name: "timetable-{date}.zip"
member: stops.txt
columns:
  STOP_ID: text
  STOP_NAME: text
