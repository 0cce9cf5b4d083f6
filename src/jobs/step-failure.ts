/** A failure whose words hold no data values, so that an alert may repeat them. A database's own words may hold some. */
export class StepFailure extends Error {}
