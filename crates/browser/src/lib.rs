//! Drives journeys through a real browser.
