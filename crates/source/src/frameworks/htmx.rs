//! htmx.

use super::{Framework, PLAIN};

pub const HTMX: Framework = Framework {
    sign: "hx-",
    sending_attributes: &[
        ("hx-get", "GET"),
        ("hx-post", "POST"),
        ("hx-put", "PUT"),
        ("hx-patch", "PATCH"),
        ("hx-delete", "DELETE"),
    ],
    ..PLAIN
};
