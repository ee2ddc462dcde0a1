//! Pull requests, CI, `watch`, MCP and alerts.

mod action;
mod alerts;
mod hub;
mod mcp;
mod pr;
mod watch;
