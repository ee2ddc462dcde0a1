//! `--webdriver` on a Grid's published port. The browser and its driver are real; `grid.py` stands in for Selenium.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::support::{Workspace, project_root};

const PAGE: &str =
    "<input type=file aria-label=File onchange='this.files[0].text().then(t => out.textContent = t)'><p id=out>";

#[test]
fn a_grid_that_announces_an_unreachable_socket_runs_a_journey_with_an_upload() {
    let workspace = Workspace::new();
    workspace.write("sitemend.toml", "[site]\nstatic = '.'").write("index.html", PAGE);
    let steps = "- open: /\n- upload: { label: File, file: note.txt }\n- expect: { text: from afar }";
    workspace.write("acceptance/note.txt", "from afar").write("acceptance/a.yaml", format!("name: a\nsteps:\n{steps}"));
    let mut grid = Command::new("python3");
    grid.arg(project_root().join("tests/blackbox/grid.py"))
        .current_dir(workspace.root())
        .env("TMPDIR", workspace.root());
    let mut grid = grid.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(grid.stdout.take().unwrap()).lines().map(Result::unwrap);
    let host = format!("127.0.0.1:{}", lines.next().unwrap());
    let test = || workspace.run(&["test", "--webdriver", &format!("http://{host}/wd/hub")]);

    test().ends("passed", 0);
    std::fs::write(workspace.root().join("no-sockets"), "").unwrap();
    let refused = test();
    assert!(refused.ends("inconclusive", 3).stdout.contains(&format!("did not open at ws://{host}")), "{refused}");
    assert!(grid.wait().unwrap().success());
    assert_eq!(lines.collect::<Vec<_>>(), ["note.txt"]);
}
