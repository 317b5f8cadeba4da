// The identity provider does not say who has left, but a leaver never signs in again. Browsers load this file too.

/** After this long without a single sign-on, a person's tokens and Slack link can only halt. */
export const LAPSE_AFTER_DAYS = 14;
