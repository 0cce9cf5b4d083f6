/** A failure whose words hold no data values, so that an alert may repeat them. Its `cause` may hold some. */
export class StepFailure extends Error {}
