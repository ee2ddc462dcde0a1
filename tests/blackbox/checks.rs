//! Projects with checks and no site. They need no browser, so the tests of `apply`, `--rev` and proofs use one too.

use crate::support::{Edit, Workspace, statuses};

pub const FIX: Edit = ("prices.py", "net - net", "net + net");

const RUNNER: &str = r#"import runpy, sys
prices = runpy.run_path("prices.py")
cases = {"gross": prices["gross"](100) == 120, "rounded": prices["rounded"](1.26) == 1.3}
body = "".join(f'<testcase name="{name}">{"" if ok else "<failure/>"}</testcase>' for name, ok in cases.items())
open("junit.xml", "w").write(f"<testsuite>{body}</testsuite>")
sys.exit(not all(cases.values()))
"#;

/// `gross` is wrong, and `rounded` is right.
pub fn faulty_library() -> Workspace {
    let workspace = Workspace::new();
    let settings = "[site]\nimage = 'sitemend-python:local'\n[[acceptance.checks]]\nname = 'unit'\ncommand = ['python3', 'run.py']\njunit = 'junit.xml'\n";
    workspace.write("sitemend.toml", settings).write("run.py", RUNNER).write("README", "Prices\n");
    workspace.write(
        "prices.py",
        "def gross(net):\r\n    return net - net / 5\r\n\r\ndef rounded(price):\r\n    return round(price, 1)\r\n",
    );
    workspace
}

#[test]
fn checks_count_test_by_test() {
    let workspace = faulty_library().in_docker();
    let ran = workspace.verify(&[FIX], &[]);
    assert_eq!(statuses(&ran.ends("verified", 0).json["baseline"]), ["failed", "failed", "passed"]);
    assert_eq!(ran.json["baseline"]["journeys"][1]["name"], "unit :: gross");

    // The command fails before and after; only its tests tell that something broke.
    let traded = workspace.verify(&[FIX, ("prices.py", "price, 1", "price")], &[]);
    assert!(
        traded.ends("regressed", 1).attempts()[0]["reasons"][0]["message"]
            .as_str()
            .unwrap()
            .contains("unit :: rounded")
    );
}

#[test]
fn a_patch_cannot_pass_by_silencing_the_check() {
    let workspace = faulty_library();
    workspace.verify(&[("run.py", "== 120", "== 80")], &[]).ends("rejected", 1);
    workspace.verify(&[("prices.py", "def gross", "raise SystemExit(0)\ndef gross")], &[]).ends("regressed", 1);
}

#[test]
fn a_model_repairs_a_project_with_no_site() {
    let model = crate::mock_model::MockModel::answering(&[crate::support::patch(&[FIX]).to_string()]);
    faulty_library().run(&model.repair()).ends("verified", 0);
    assert!(model.prompts()[0].contains("net - net"));
}

#[test]
fn a_fix_that_only_fits_a_checks_own_values_needs_review() {
    let workspace = Workspace::new();
    workspace.write("sitemend.toml", "[[acceptance.checks]]\ncommand = ['python3', 'test_sum.py']");
    workspace.write("sums.py", "def add(a, b):\n    return a - b\n");
    workspace.write("test_sum.py", "from sums import add\nassert add(2, 3) == 5\n");
    let fitted = workspace.verify(&[("sums.py", "return a - b", "return 5 if a == 2 else a - b")], &[]);
    assert_eq!(fitted.ends("needs_review", 1).rules(), ["challenge.not_fitted_to_tests"]);
    workspace.verify(&[("sums.py", "a - b", "a + b")], &[]).ends("verified", 0);
}

#[test]
fn a_patch_to_source_that_is_built_only_once_needs_review() {
    let workspace = Workspace::new();
    workspace.write(
        "sitemend.toml",
        "[site]\ninstall = [['echo', 'run', 'build']]\n[[acceptance.checks]]\ncommand = ['true']",
    );
    let ran = workspace.write("src/app.ts", "export const limit = 1;\n").verify(&[("src/app.ts", "1", "2")], &[]);
    assert_eq!(ran.ends("needs_review", 1).rules(), ["challenge.patch_ran"]);
}
