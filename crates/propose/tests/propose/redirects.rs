use crate::visit::Visit;

#[test]
fn a_relative_redirect_in_a_data_file_is_rooted_whatever_the_status() {
    let form = r#"<form method="post"><button>Add</button></form>"#;
    Visit::to(&[("settings.json", r#"{"after": "birds/list"}"#)])
        .open("/birds/add", form)
        .click("button")
        .loads("POST /birds/add", 302)
        .pointing_at("birds/list")
        .loads("GET /birds/birds/list", 400)
        .misses("Wren")
        .is_mended_by(&[("settings.json", "birds/", "/birds/")]);
}

#[test]
fn a_redirect_loses_a_folder_that_its_route_does_not_have() {
    let app = r#"
routes = [(r"/new", New), (r"/raw/([A-Z]+)", Raw), (r"/(.*)", Show)]
class New:
    def post(self):
        self.redirect(f"/item/{self.save()}")
"#;
    Visit::to(&[("app.py", app)])
        .open("/new", r#"<form method="post"><button>Add</button></form>"#)
        .click("button")
        .loads("POST /new", 302)
        .pointing_at("/item/KM")
        .loads("GET /item/KM", 404)
        .misses("Wren")
        .is_mended_by(&[("app.py", "/item/", "/")]);
}

#[test]
fn a_redirect_finds_a_mounted_app() {
    for (constant, prefix) in [("", r#""/staff""#), (r#"BASE: str = "/staff""#, "BASE")] {
        let app = format!(
            r#"{constant}
office = Starlette(routes=[Route("/", endpoint=index), Route("/rota", endpoint=rota)])
app.mount("/static", StaticFiles(directory="static"))
app.mount({prefix}, app=office)
@app.get("/")
def home():
    return RedirectResponse("/staffroom/")
"#
        );
        Visit::to(&[("app.py", &app)])
            .then("open /")
            .loads("GET /", 307)
            .pointing_at("/staffroom/")
            .loads("GET /staffroom/", 404)
            .misses("Rota")
            .is_mended_by(&[("app.py", "/staffroom/", "/staff/")]);
    }
}
