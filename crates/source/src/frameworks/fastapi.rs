//! FastAPI and Starlette.

use super::{Framework, PLAIN};

pub const FASTAPI: Framework = Framework {
    sign: "fastapi",
    route_names: r#"\burl_path_for\(\s*["']([\w.:-]+)["']"#,
    field_reads: r"(\w+)\s*:[^=,\n]*=\s*(?:Form|File)\(|(\w+)\s*:\s*Annotated\[[^\]]*(?:Form|File)\(",
    exports: &[
        ("fastapi", "HTTPException status"),
        ("fastapi.responses", "HTMLResponse JSONResponse RedirectResponse"),
    ],
    ..PLAIN
};
