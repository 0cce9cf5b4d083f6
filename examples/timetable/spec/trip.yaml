entity: TRIP
mode: snapshot
key: [TRIP_ID]
calendar: any
manifest:
  name: "timetable-{date}.zip"
member: trips.txt
columns:
  TRIP_ID: text
  HEADSIGN: text
