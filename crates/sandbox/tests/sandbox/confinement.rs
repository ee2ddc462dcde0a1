//! Under the local sandbox, a site's writes stay in its copy.

use std::net::TcpListener;

use sitemend_sandbox::{SandboxError, SandboxKind::Local};

use crate::support::*;

const ATTEMPTS: &str = "import multiprocessing, os, socket, sys, tempfile
outside = os.environ['OUTSIDE']
def works(act):
    try: act()
    except PermissionError: return False
    except ConnectionRefusedError: pass
    return True
os.mkdir('kept')
print(*map(works, [
    lambda: (open('new', 'w'), os.rename('new', 'kept/new'), tempfile.TemporaryFile(), open(os.devnull, 'w'), multiprocessing.Lock()),
    lambda: open(outside + '/orders', 'a').write('made up'),
    lambda: open(outside + '/new', 'w'),
    lambda: os.remove(outside + '/old'),
    lambda: socket.create_connection(('127.0.0.1', int(os.environ['DATA']))),
]))";

#[tokio::test]
async fn a_site_writes_only_to_its_copy_and_where_the_user_allows() {
    let mut site = Site::new();
    let outside = site.folder.path().canonicalize().unwrap().join("outside");
    std::fs::create_dir(&outside).unwrap();
    ["orders", "old"].iter().for_each(|name| std::fs::write(outside.join(name), "real").unwrap());
    let database =
        [9042, 5984, 26257].into_iter().find_map(|port| TcpListener::bind(("127.0.0.1", port)).ok()).unwrap();
    let port = database.local_addr().unwrap().port();
    site.env.extend([("OUTSIDE".into(), outside.display().to_string()), ("DATA".into(), port.to_string())]);
    let attempts = async |site: &Site| {
        let sandbox = site.prepared(Local).await;
        let output = site.python(&sandbox, ATTEMPTS).await.output;
        sandbox.close().await;
        output
    };
    assert_eq!(attempts(&site).await, "True False False False False\n");
    assert_eq!(std::fs::read_to_string(outside.join("orders")).unwrap(), "real");

    (site.writable.folders, site.writable.ports) = (vec![outside], vec![port]);
    assert_eq!(attempts(&site).await, "True True True True True\n");
}

#[tokio::test]
async fn settings_that_point_data_elsewhere_are_refused() {
    let mut site = Site::new();
    let file = site.folder.path().join("real.data");
    std::fs::write(&file, "SQLite format 3\0").unwrap();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    for (name, value) in [
        ("DATABASE", file.display().to_string()),
        ("DATABASE_URL", format!("sqlite:///{}", site.folder.path().join("new.db").display())),
        ("DATABASE_URL", format!("postgres://ada:hunter2@localhost:{port}/shop")),
        ("EMAIL_HOST", "mail.shop.test".to_owned()),
    ] {
        site.env = [(name.to_owned(), value)].into();
        let SandboxError::Input(error) = site.failure(Local).await else { panic!("{name} was not blamed") };
        assert!(error.message.starts_with(&format!("the variable {name} points")), "{error}");
        assert!(!error.to_string().contains("hunter2"));
    }

    drop(server);
    let harmless = [
        ("DATABASE_URL", "sqlite:///data/shop.db".to_owned()),
        ("CACHE_URL", format!("redis://localhost:{port}")),
        ("SCRIPT_NAME", "/shop".to_owned()),
        ("NODE_PATH", "/usr/share".to_owned()),
        ("EMAIL_HOST", "smtp.example.com".to_owned()),
    ];
    site.env = harmless.map(|(name, value)| (name.to_owned(), value)).into();
    site.prepared(Local).await.close().await;
}
