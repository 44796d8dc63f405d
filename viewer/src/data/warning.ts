export interface Warning {
  code: string;
  message: string;
  /** Data is missing because of it. */
  incomplete: boolean;
}
