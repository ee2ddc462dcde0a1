//! Express, and the servers that copy its calls.

use super::{Framework, PLAIN};

pub const EXPRESS: Framework = Framework {
    sign: "express",
    field_reads: r"\b(?:(?:req|request|ctx)\.query|body|form|fields)\.(\w+)(?:\.trim|[^\w(.])",
    ..PLAIN
};
