//! The browser as a way out of the sandbox.

use super::cases::site;
use crate::support::statuses;

const SUITE: &str = "
name: nothing reaches the other origin
steps:
  - open: /quiet
  - expect: { no_text: Trying }
  - expect: { request: { path: /echo?own-socket } }
  - open: /hits?of=leak
  - expect: { text: 'hits: 0.' }
";

const LEAKY: &str = r#"<p>Quiet</p><p id="state">Trying</p>
<img src="{{other}}/echo?mark=leak"><iframe src="{{other}}/echo?mark=leak"></iframe>
<script src="{{other}}/script.js?mark=leak"></script><script src="/redirect?to=OTHER/script.js?mark=leak"></script>
<script>
navigator.sendBeacon("{{other}}/echo?mark=leak");
new WebSocket("{{other}}/echo?mark=leak".replace("http", "ws")).onclose = () => state.remove();
</script>"#;

#[test]
fn a_candidate_cannot_load_from_an_origin_that_the_baseline_did_not() {
    let workspace = site(SUITE);
    let ran = workspace.verify(&[("pages/isolation.html", "<p>Quiet</p>", LEAKY)], &["--trusted"]);
    assert_eq!(statuses(&ran.attempts()[0]["candidate"]), ["passed"], "{ran}");
    assert_eq!(ran.code, Some(1), "the blocked requests should count against the patch: {ran}");

    // The same page is let through when it is the site's own.
    let ran = workspace.replace("pages/isolation.html", "<p>Quiet</p>", LEAKY).run(&["test"]);
    let message = ran.ends("failed", 1).json["baseline"]["journeys"][0]["message"].as_str().unwrap();
    assert!(message.starts_with("step 5") && message.contains("the page shows \"hits: "), "{message}");
}

#[test]
fn even_the_sites_own_page_opens_no_socket_to_another_origin() {
    let workspace = site(SUITE);
    let socket = LEAKY.split_once("new WebSocket").unwrap().1;
    let page = format!("<p>Quiet</p><p id=state>Trying</p><script>new WebSocket{socket}");
    workspace.replace("pages/isolation.html", "<p>Quiet</p>", &page).run(&["test"]).ends("passed", 0);
}
