//! What is particular to the local sandbox.

use sitemend_core::settings::Serve;
use sitemend_sandbox::{SandboxError, SandboxKind::Local};

use crate::support::*;

#[tokio::test]
async fn links_do_not_let_a_copy_write_to_the_baseline() {
    let site = Site::new();
    site.write("data.txt", "baseline");
    let shared = site.folder.path().join("shared.txt");
    std::fs::write(&shared, "baseline").unwrap();
    site.link("absolute", site.path("data.txt"));
    site.link("shared", &shared);
    site.link("climbing", "../../../site/data.txt");
    let sandbox = site.prepared(Local).await;
    let (instance, gateway) = site.start(&sandbox).await;
    for link in ["absolute", "shared", "climbing"] {
        assert_eq!(text(&gateway, &format!("/write/{link}")).await, "done");
    }
    assert_eq!(text(&gateway, "/file/data.txt").await, "written");
    assert_eq!([site.path("data.txt"), shared].map(|path| std::fs::read_to_string(path).unwrap()), ["baseline"; 2]);
    assert_has(instance.log().await, "the link shared leads out of the site");
    sandbox.close().await;
}

#[tokio::test]
async fn stopping_ends_the_sites_children_too() {
    let mut site = Site::new();
    site.settings.serve = Serve::Command(command(["sh", "-c", "trap '' TERM; python3 app.py & wait"]));
    let sandbox = site.prepared(Local).await;
    let (instance, gateway) = site.start(&sandbox).await;
    let child = json(&gateway, "/").await["pid"].clone();
    assert!(is_running(&child).await);
    instance.stop();
    eventually("the child has ended", async || !is_running(&child).await).await;
    sandbox.close().await;
}

#[tokio::test]
async fn install_goes_into_the_cache_and_copies_run_their_own_sources() {
    let mut site = Site::new();
    site.write("pyproject.toml", "");
    site.write("src/shop.py", "VERSION = 'baseline'");
    let installs_a_package = "import os, shutil, sysconfig
shutil.copy('src/shop.py', sysconfig.get_path('purelib'))
open(sysconfig.get_path('purelib') + '/dependency.py', 'w').close()
os.mkdir('node_modules')";
    site.settings.install = vec![python(installs_a_package)];
    site.prepared(Local).await.close().await;
    assert!(!site.take_progress().is_empty());
    let sandbox = site.prepared(Local).await;
    assert_eq!(site.take_progress(), [""; 0]);

    site.write("src/shop.py", "VERSION = 'patched'");
    let program =
        "import dependency, os, shop; print(shop.VERSION, os.path.isdir('node_modules'), dependency.__file__)";
    let cache = site.folder.path().canonicalize().unwrap().join("cache");
    assert_has(site.python(&sandbox, program).await.output, &format!("patched True {}", cache.display()));
    assert!(!site.path("node_modules").exists());
    sandbox.close().await;
}

#[tokio::test]
async fn install_may_not_change_the_system() {
    let mut site = Site::new();
    site.settings.install = vec![command(["apt-get", "--version"])];
    assert!(matches!(site.failure(Local).await, SandboxError::Input(_)));
}

#[tokio::test]
async fn a_copy_is_searched_while_its_files_come_go_and_grow() {
    let mut site = Site::new();
    site.write("data/orders.txt", "one teapot");
    site.write(
        "restless.py",
        "import itertools, os, socket
socket.socket(socket.AF_UNIX).bind('data/app.sock')
os.system('python3 app.py &')
for turn in itertools.count():
    with open('data/app.log', 'a' if turn % 50 else 'w') as log, open(f'data/{turn}-journal', 'w'):
        log.write('x' * 700)
    os.remove(f'data/{turn}-journal')",
    );
    site.settings.serve = Serve::Command(command(["python3", "restless.py"]));
    let sandbox = site.prepared(Local).await;
    let (instance, _gateway) = site.start(&sandbox).await;
    for _ in 0..200 {
        assert_eq!(instance.search_files(vec!["teapot".to_owned()]).await.unwrap(), [true]);
    }
    sandbox.close().await;
}
