//! Tornado. Its table of routes is read as Django's is.

use super::{Framework, PLAIN};

pub const TORNADO: Framework = Framework {
    sign: "tornado",
    route_names: r#"\breverse_url\(\s*["']([\w.:-]+)["']"#,
    field_reads: r#"\bget_(?:body_|query_)?arguments?\(\s*["']([\w-]+)["']"#,
    token_markup: r"\{%\s*module\s+xsrf_form_html\(\)\s*%\}",
    token_field: |site| {
        site.holds("xsrf_cookies").then_some(r#"<input type="hidden" name="_xsrf" value="{{ handler.xsrf_token }}">"#)
    },
    ..PLAIN
};
