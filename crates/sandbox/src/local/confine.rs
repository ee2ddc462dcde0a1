//! Keeps a site's commands from writing outside their folders, where the system offers that: Landlock on Linux, and
//! Seatbelt on macOS. It guards the user's data against accidents, not against hostile code.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use tokio::process::{Child, Command};
use tokio::sync::oneshot;

use crate::error::{OrEngine, Result};
use crate::sandbox::Writable;

/// Where mail servers, databases and queues listen unless told otherwise.
pub(super) const DATA_PORTS: [u16; 17] =
    [25, 465, 587, 1433, 1521, 3306, 5432, 5672, 5984, 6379, 6432, 9042, 9092, 9200, 11211, 26257, 27017];

/// What programs write to without keeping anything there.
const DEVICES: [&str; 8] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/ptmx", "/dev/pts", "/dev/shm"];

const SEATBELT: &str = "/usr/bin/sandbox-exec";

type Order = (Command, mpsc::Sender<io::Result<Child>>);

/// Landlock binds a thread and what it starts, so one thread starts all the commands.
pub(super) struct Confinement {
    orders: mpsc::Sender<Order>,
    /// The arguments of `sandbox-exec`.
    seatbelt: Option<Vec<String>>,
    pub is_enforced: bool,
}

impl Confinement {
    pub async fn new(folder: &Path, allowed: &Writable) -> Result<Self> {
        let folders: Vec<PathBuf> = allowed.folders.iter().cloned().chain([folder.to_owned()]).collect();
        let closed: Vec<u16> = DATA_PORTS.into_iter().filter(|port| !allowed.ports.contains(port)).collect();
        let seatbelt = (cfg!(target_os = "macos") && Path::new(SEATBELT).exists()).then(|| seatbelt(&folders, &closed));
        let ((orders, queue), (report, restricted)) = (mpsc::channel::<Order>(), oneshot::channel());
        let runtime = tokio::runtime::Handle::current();
        let serve = move || {
            let _entered = runtime.enter();
            report.send(restrict_this_thread(&folders, &closed)).ok();
            for (mut command, reply) in queue {
                reply.send(command.spawn()).ok();
            }
        };
        std::thread::Builder::new().spawn(serve).or_engine("confine the site")?;
        let is_restricted = restricted.await.or_engine("confine the site")??;
        Ok(Self { orders, is_enforced: is_restricted || seatbelt.is_some(), seatbelt })
    }

    pub fn command(&self, program: &Path) -> Command {
        let Some(arguments) = &self.seatbelt else { return Command::new(program) };
        let mut command = Command::new(SEATBELT);
        command.args(arguments).arg(program);
        command
    }

    pub fn spawn(&self, command: Command) -> io::Result<Child> {
        let (reply, spawned) = mpsc::channel();
        self.orders.send((command, reply)).map_err(|_| io::Error::other("the thread that starts it has ended"))?;
        spawned.recv().map_err(io::Error::other)?
    }
}

/// Whether the kernel has Landlock.
#[cfg(target_os = "linux")]
fn restrict_this_thread(folders: &[PathBuf], closed_ports: &[u16]) -> Result<bool> {
    use landlock::{
        ABI, AccessFs, AccessNet, CompatLevel, Compatible, NetPort, Ruleset, RulesetAttr, RulesetCreatedAttr,
        RulesetError, RulesetStatus, path_beneath_rules,
    };
    // A database on this machine also listens on a socket file.
    let writing = AccessFs::from_write(ABI::V3) | AccessFs::ResolveUnix;
    let restrict = || {
        let writable = folders.iter().map(PathBuf::as_path).chain(DEVICES.map(Path::new));
        // Landlock can only allow.
        let open_ports = (0..=u16::MAX).filter(|port| !closed_ports.contains(port));
        // The first Landlock cannot allow a move between folders, so sound sites would fail under it.
        let rules =
            Ruleset::default().set_compatibility(CompatLevel::SoftRequirement).handle_access(AccessFs::Refer)?;
        let rules = rules
            .set_compatibility(CompatLevel::BestEffort)
            .handle_access(writing)?
            .handle_access(AccessNet::ConnectTcp)?
            .create()?;
        rules
            .add_rules(path_beneath_rules(writable, writing))?
            .add_rules(open_ports.map(|port| Ok::<_, RulesetError>(NetPort::new(port, AccessNet::ConnectTcp))))?
            .restrict_self()
    };
    let status = restrict().or_engine("confine the site")?;
    Ok(status.ruleset != RulesetStatus::NotEnforced)
}

#[cfg(not(target_os = "linux"))]
fn restrict_this_thread(_: &[PathBuf], _: &[u16]) -> Result<bool> {
    Ok(false)
}

/// Paths go in as parameters, so that none can change the profile.
fn seatbelt(folders: &[PathBuf], closed_ports: &[u16]) -> Vec<String> {
    let writable = folders.iter().map(|folder| folder.to_string_lossy().into_owned());
    let writable: Vec<String> = writable.chain(DEVICES.into_iter().chain(["/dev/fd"]).map(str::to_owned)).collect();
    let paths: String = (0..writable.len()).map(|index| format!("(subpath (param \"P{index}\"))")).collect();
    let ports: String = closed_ports.iter().map(|port| format!("(remote tcp \"*:{port}\")")).collect();
    let profile = format!(
        "(version 1)(allow default)(deny file-write*)(allow file-write* {paths})(deny network-outbound {ports})"
    );
    let parameters = writable.iter().enumerate().flat_map(|(index, path)| ["-D".into(), format!("P{index}={path}")]);
    parameters.chain(["-p".to_owned(), profile]).collect()
}
