//! A static site is served by its host's rules, so only links that are dead there are called dead.

use serde_json::json;

use crate::support::Workspace;

fn linking(links: &str) -> String {
    let links: String = links.split(' ').map(|link| format!("<a href='{link}'>{link}</a> ")).collect();
    format!("<!doctype html><title>Front</title>{links}")
}

fn dead_links(site: &Workspace) -> Vec<String> {
    let ran = site.run(&["scan"]);
    let findings = ran.ends("failed", 1).json["findings"].as_array().unwrap().iter();
    let mut targets: Vec<String> = findings.map(|finding| finding["target"].as_str().unwrap().to_owned()).collect();
    targets.sort();
    targets
}

fn journey(site: &Workspace, steps: &str) {
    site.write("acceptance/own.yaml", format!("name: own\nsteps:\n{steps}\n")).run(&["test"]).ends("passed", 0);
}

#[test]
fn netlify_has_clean_urls_redirects_and_forms() {
    let site = Workspace::new();
    let links = "/about /About/ /old /news/2020/a /app/inbox /store?id=about /moved /gone /french /abuot";
    site.write("web/index.html", linking(links)).write("web/about.html", "<title>About</title>About us");
    site.write("web/posts/2020/a.html", "<title>A</title>Post").write("web/moved.html", "<title>Old</title>Stale");
    site.write(
        "web/contact.html",
        "<title>C</title><form method=post action=/about data-netlify=true><button>Send</button></form>",
    );
    let rules = "\u{feff}# Old names\r\n/old /about\r\n\r\n/news/* /posts/:splat 302\r\n/store id=:id /:id\r\n\
        /about /nowhere\r\n/moved /about 301!\r\n/gone /nothing\r\n/french /about 302 Language=fr\r\n";
    let settings = "[build]\npublish = 'web'\n[[redirects]]\nfrom = '/app/*'\nto = '/about.html'\nstatus = 200\n";
    site.write("web/_redirects", rules).write("netlify.toml", settings);
    assert_eq!(site.run(&["init"]).json["started"], true);
    assert_eq!(dead_links(&site), ["/abuot", "/french", "/gone"]);
    journey(&site, "- open: /moved\n- expect: About us\n- open: /contact\n- click: Send\n- expect: About us");

    site.write("netlify.toml", "[[redirects]");
    assert!(site.run(&["test"]).ends("inconclusive", 3).stdout.contains("netlify.toml is not valid"));
}

#[test]
fn vercel_has_its_patterns() {
    let site = Workspace::new();
    let settings = json!({
        "cleanUrls": true,
        "redirects": [{ "source": "/old/:name(\\w+)", "destination": "/:name" }, { "source": "/v1/:rest*", "destination": "/:rest*" }],
        "rewrites": [{ "source": "/app/((?!api/).*)", "destination": "/about" }],
    });
    site.write("vercel.json", settings.to_string()).write("about.html", "<title>About</title>About us");
    site.write("index.html", linking("/about /about.html /old/about /old/a-b /v1/about /app/a/b /app/api/c"));
    site.run(&["init"]);
    assert_eq!(dead_links(&site), ["/app/api/c", "/old/a-b"]);
    journey(&site, "- open: /about.html\n- expect: { url: /about }");
}

#[test]
fn a_link_that_forgets_the_base_path_is_dead_and_a_fallback_is_for_pages_only() {
    let site = Workspace::new();
    site.write("index.html", linking("about /shop/about /about /shop/lost")).write("about.html", "<title>A</title>Us");
    site.write("sitemend.toml", "[site]\nstatic = '.'\nhosting = 'GitHub-Pages'\nbase_path = 'shop/'\n");
    assert_eq!(dead_links(&site), ["/about", "/shop/lost"]);

    site.write("index.html", linking("/inbox/3") + "<script src=/lost.js></script>");
    site.write("sitemend.toml", "[site]\nstatic = '.'\nfallback = '/index.html'\n");
    assert_eq!(dead_links(&site), ["/lost.js"]);
}

#[test]
fn a_link_in_a_generated_site_is_repaired_in_its_source() {
    let site = Workspace::new();
    let build = r#"import pathlib, re
for source in pathlib.Path("content").glob("*.md"):
    folder = pathlib.Path("public", source.stem.replace("home", ""))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "index.html").write_text(re.sub(r"\[(.*?)\]\((.*?)\)", r'<a href="\2">\1</a>', source.read_text()))
"#;
    site.write("build.py", build)
        .write("content/home.md", "[Prices](/blog/prcies/)\n")
        .write("content/prices.md", "Rye\n");
    site.write("sitemend.toml", "[site]\nstatic = 'public'\nbase_path = '/blog'\nsetup = [['python3', 'build.py']]\n");
    site.write("acceptance/own.yaml", "name: own\nsteps:\n- open: /\n- click: Prices\n- expect: Rye\n");
    assert!(site.run(&["repair"]).ends("verified", 0).stdout.contains("+[Prices](/blog/prices/)"));
}
