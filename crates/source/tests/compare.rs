use sitemend_core::manifest::{Entry, Manifest};
use sitemend_source::compare::{Comparison, Fate, compare, hunks};

/// Each file's text serves as its hash.
fn manifest(files: &[(&str, &str)]) -> Manifest {
    let entry = |text: &str| Entry::File { hash: text.to_owned(), size: text.len() as u64, mode: 0o644 };
    Manifest(files.iter().map(|(path, text)| ((*path).to_owned(), entry(text))).collect())
}

fn read(hash: &str) -> Result<Vec<u8>, ()> {
    Ok(hash.into())
}

fn compared(before: &[(&str, &str)], after: &[(&str, &str)]) -> Comparison {
    compare(&manifest(before), &manifest(after), &read).unwrap()
}

#[track_caller]
fn assert_changes(path: &str, text: &str, edits: &[(&str, &str)], expected: &[&str]) {
    let edited = edits.iter().fold(text.to_owned(), |text, (find, replace)| text.replacen(find, replace, 1));
    let comparison = compared(&[(path, text)], &[(path, &edited)]);
    let described = comparison.files[0].definitions.iter().map(|each| {
        let was = each.was.as_ref().map(|was| format!(" < {was}")).unwrap_or_default();
        format!("{:?} {} {}{was}", each.change, each.kind.as_str(), each.name)
    });
    assert_eq!(described.collect::<Vec<_>>(), expected);
}

#[test]
fn python_is_compared_by_function_class_and_route() {
    let text = r#"class Store:
    def save(self):
        return 1
    def load(self):
        return 2
@app.route("/send", methods=["POST"])
def send():
    return cache.get("/x", 1)
def old(): return "same body"
def gone(): pass
urlpatterns = [path("notes/", views.notes), path("about/", views.about)]
def dispatch(path):
    if path == "/a":
        return "a"
    elif path == "/b":
        return "b"
"#;
    let edits = [
        ("return 2", "return 3"),
        ("\"POST\"", "\"GET\""),
        ("def old", "def new"),
        ("def gone(): pass\n", ""),
        ("views.about", "views.notes"),
        ("return \"b\"", "return \"c\""),
    ];
    let expected = [
        "Changed class Store",
        "Changed function Store.load",
        "Changed route GET /send < POST /send",
        "Changed function send",
        "Renamed function new < old",
        "Changed route /about/",
        "Changed function dispatch",
        "Removed function gone",
    ];
    assert_changes("app.py", text, &edits, &expected);
    // Comparisons with a path are routes in a file that declares none in a framework's way.
    let by_hand = &text[text.find("def dispatch").unwrap()..];
    assert_changes("app.py", by_hand, &edits[5..], &["Changed function dispatch", "Changed route /b"]);
}

#[test]
fn javascript_and_typescript_are_too() {
    let text = r#"const total = (a) => a + 1;
router.post("/book", (req, res) => res.send("one"));
axios.post("/book", { two: 2 });
form.addEventListener("submit", (event) => event.preventDefault());
const page = () => `<form id="login" action="${url("a")}"><input name="user"></form>`;
"#;
    let edits = [("+ 1", "+ 2"), ("one", "1"), ("two", "three"), ("preventDefault", "stop"), ("\"user\"", "\"usr\"")];
    let expected = [
        "Changed function total",
        "Changed route POST /book",
        "Changed function form on submit",
        "Changed function page",
        "Changed form login",
    ];
    assert_changes("server.js", text, &edits, &expected);

    let text = "export class Cats {\n  @Get(\"all\")\n  list(limit: number): Cat[] { return []; }\n  size(): number { return 0; }\n}\n";
    let expected = ["Changed class Cats", "Changed route GET /all", "Changed function Cats.list"];
    assert_changes("cats.ts", text, &[("return []", "return [cat]")], &expected);
    let text =
        "function Join(p: Props) { return <form name=\"join\" onSubmit={(e) => go(e)}><input name=\"a\" /></form>; }";
    assert_changes("join.tsx", text, &[("\"a\"", "\"b\"")], &["Changed function Join", "Changed form join"]);
}

#[test]
fn php_is_compared_with_the_page_around_it() {
    let text = r#"<?php
Route::post('/pay', [Till::class, 'pay']);
class Till {
    #[Route('/sum', methods: ['GET'])]
    function sum() { return 1; }
}
?>
<form action="<?= url("pay") ?>"><?php if ($a > 1): ?><input name="card"><?php endif ?></form>
"#;
    let expected = [
        "Changed route POST /pay",
        "Changed class Till",
        "Changed route GET /sum",
        "Changed function Till.sum",
        "Changed form <?= url(\"pay\") ?>",
    ];
    assert_changes("index.php", text, &[("'pay']", "'go']"), ("return 1", "return 2"), ("card", "crad")], &expected);
}

#[test]
fn a_form_tells_what_it_lost_and_gained() {
    let text = "<form action=\"/find\"><input name=q></form>\n<form action=\"/send\" method=post>\n<input name=email>\n\
                <button type=submit>Go</button></form>\n<script>function hello() { a() }</script>\n";
    let edits = [("/send", "/sent"), ("type=submit", "type=button"), ("a()", "b()")];
    assert_changes("page.HTML", text, &edits, &["Changed form /sent < /send", "Changed function hello"]);

    let edited = text.replace("type=submit", "type=button");
    let (before, after) = ([("page.html", text)], [("page.html", edited.as_str())]);
    let form = &compared(&before, &after).files[0].definitions[0];
    assert_eq!((&*form.lost[0], &*form.gained[0]), ("<button type=\"submit\">", "<button type=\"button\">"));
    let hunk = &hunks(&manifest(&before), &manifest(&after), &read).unwrap()[0];
    assert_eq!((hunk.line, hunk.within.as_deref()), (4, Some("form /send")));
}

#[test]
fn line_ends_renames_secrets_and_deep_nesting_are_taken_in_stride() {
    assert_changes("a.py", "def a():\n    pass\n", &[(":\n", ":\r\n"), ("pass\n", "pass\r\n")], &[]);
    let deep = format!("def a():\n    return {}1{}\n", "[".repeat(20_000), "]".repeat(20_000));
    assert_changes("a.py", &deep, &[("1", "2")], &["Changed function a"]);

    let comparison = compared(&[("old.css", "a {}"), (".env", "KEY=one")], &[("new.css", "a {}"), (".env", "KEY=two")]);
    let files: Vec<_> = comparison.files.iter().map(|file| (&*file.file, file.change, file.was.as_deref())).collect();
    assert_eq!(files, [(".env", Fate::Changed, None), ("new.css", Fate::Renamed, Some("old.css"))]);
    assert!(!comparison.diff.contains("KEY"), "{}", comparison.diff);
}
