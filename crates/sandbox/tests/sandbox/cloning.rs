//! `setup` runs once for a version of the site, unless a clone would lack some of what it did.

use sitemend_sandbox::{Sandbox, SandboxKind};

use crate::support::*;

const STAMP: &str = "import os, tempfile
for path in ['stamp', tempfile.gettempdir() + '/stamp']: open(path, 'x').write(os.urandom(8).hex())";
const READ_STAMPS: &str = "import tempfile; print(open('stamp').read(), open(tempfile.gettempdir() + '/stamp').read())";

async fn printed(site: &Site, sandbox: &Sandbox, program: &str) -> String {
    let ran = site.python(sandbox, program).await;
    assert_eq!(ran.exit_code, Some(0), "{}", ran.output);
    ran.output
}

#[tokio::test]
async fn copies_of_one_version_start_from_one_setup() {
    for kind in BOTH {
        let mut site = Site::new();
        let links =
            "mkdir data; ln -s ../stamp data/soft; ln stamp data/hard; printf '#!/bin/sh\\n' >run; chmod +x run";
        site.settings.setup = vec![python(STAMP), command(["sh", "-ec", links])];
        let sandbox = site.prepared(kind).await;
        let spoils = format!("{READ_STAMPS}; open('stamp', 'w')");
        let (first, second) = tokio::join!(printed(&site, &sandbox, &spoils), printed(&site, &sandbox, &spoils));
        assert_eq!(first, second);
        let rest =
            "import subprocess; subprocess.run('./run'); assert open('data/soft').read() == open('data/hard').read()";
        assert_eq!(printed(&site, &sandbox, &format!("{rest}\n{READ_STAMPS}")).await, first);

        site.write("page.txt", "patched");
        assert_ne!(printed(&site, &sandbox, READ_STAMPS).await, first);
        sandbox.close().await;
    }
}

#[tokio::test]
async fn what_setup_wrote_of_its_port_or_folder_holds_for_every_copy() {
    for kind in BOTH {
        for place in ["os.environ['PORT']", "os.getcwd()"] {
            let mut site = Site::new();
            site.settings.setup = vec![python(&format!("import os; open('place', 'w').write({place})"))];
            let sandbox = site.prepared(kind).await;
            for _ in 0..2 {
                let agrees = format!("import os; print(open('place').read() == {place})");
                assert_eq!(printed(&site, &sandbox, &agrees).await, "True\n");
            }
            sandbox.close().await;
        }
    }
}

#[tokio::test]
async fn a_process_that_a_local_setup_leaves_runs_beside_every_copy() {
    let mut site = Site::new();
    site.settings.setup = vec![command(["sh", "-c", "(cd /; exec sleep 600) >/dev/null 2>&1 & echo $! >pid"])];
    let sandbox = site.prepared(SandboxKind::Local).await;
    for _ in 0..2 {
        let is_beside_it = "import os; print(os.getpgid(int(open('pid').read())) == os.getpgid(0))";
        assert_eq!(printed(&site, &sandbox, is_beside_it).await, "True\n");
    }
    sandbox.close().await;
}
