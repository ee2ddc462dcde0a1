//! Each claim about Docker's isolation, checked from inside.

use std::net::{Ipv4Addr, TcpListener};

use sitemend_sandbox::{Health, SandboxKind};

use crate::support::*;

#[tokio::test]
async fn a_site_has_no_privileges_and_writes_only_to_its_copy_and_tmp() {
    let mut site = Site::new();
    site.settings.limits.processes = 20;
    site.settings.limits.cpus = 0.75;
    site.write("probe.py", include_str!("probe.py"));
    let sandbox = site.prepared(SandboxKind::Docker).await;
    let result = sandbox.check(&site.snapshot(), &check(command(["python3", "probe.py"]))).await.unwrap();
    sandbox.close().await;
    let seen: serde_json::Value = serde_json::from_str(&result.output).expect(&result.output);
    let expected = serde_json::json!({
        "user": 65534,
        "capabilities": 0,
        "no_new_privileges": true,
        "root_is_read_only": true,
        "writable": [".", "/tmp"],
        "interfaces_up": ["lo"],
        "may_signal_the_relay": false,
        "cpu_quota": 75000,
        "children": 19,
    });
    assert_eq!(seen, expected);
}

#[tokio::test]
async fn a_site_reaches_neither_the_host_nor_another_instance() {
    let host_service = TcpListener::bind("0.0.0.0:0").unwrap();
    let host_port = host_service.local_addr().unwrap().port();
    let bridge = docker(&["network", "inspect", "bridge", "--format={{(index .IPAM.Config 0).Subnet}}"]).await;
    // The host has the first address of Docker's default network.
    let network: Ipv4Addr = bridge.split('/').next().unwrap().parse().unwrap();
    let bridge = Ipv4Addr::from_bits(network.to_bits() + 1);
    let site = Site::new();
    let sandbox = site.prepared(SandboxKind::Docker).await;
    let (_other, gateway) = site.start(&sandbox).await;
    let other_port = json(&gateway, "/").await["env"]["PORT"].as_str().unwrap().to_owned();
    let gateway_port = gateway.url().port().unwrap();
    let program = format!(
        "import socket
own = socket.create_server(('127.0.0.1', 0))
targets = [own.getsockname(), ('127.0.0.1', {host_port}), ('{bridge}', {host_port}), ('127.0.0.1', {other_port}), ('127.0.0.1', {gateway_port})]
print([socket.socket().connect_ex(target) == 0 for target in targets])"
    );
    assert_eq!(site.python(&sandbox, &program).await.output.trim(), "[True, False, False, False, False]");
    sandbox.close().await;
}

#[tokio::test]
async fn running_out_of_memory_is_the_sites_fault() {
    let mut site = Site::new();
    site.settings.limits.memory_mb = 64;
    let sandbox = site.prepared(SandboxKind::Docker).await;
    let (instance, gateway) = site.start(&sandbox).await;
    assert_eq!(get(&gateway, "/hog").await.status(), 502);
    eventually("the site has exited", async || instance.health().await.unwrap() != Health::Running).await;
    let reason = "the site ran out of memory (the limit is 64 MB)".to_owned();
    assert_eq!(instance.health().await.unwrap(), Health::Exited { reason });
    sandbox.close().await;
}
