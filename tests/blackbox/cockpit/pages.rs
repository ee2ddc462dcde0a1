use super::server::{Server, broken_site};
use crate::support::{Ran, Workspace};

#[test]
fn the_cockpit_passes_its_own_journeys() {
    let served = broken_site();
    let before = served.files();
    let server = Server::start(&served, &[]);
    let suite = Workspace::new();
    suite
        .write("sitemend.toml", "[acceptance]\ntimeout = \"120s\"\n")
        .write("acceptance/cockpit.yaml", include_str!("journeys.yaml"));
    let mut test = suite.command(&["test", "--url", &server.origin, "--jobs", "1", "--json"]);
    Ran::of(test.env("SITEMEND_SECRET_TOKEN", &server.token)).ends("passed", 0);
    assert_eq!(served.files(), before);
}
