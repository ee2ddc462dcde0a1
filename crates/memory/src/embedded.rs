//! The embedded store admits one process, so it is opened for one operation at a time.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tokio::runtime::Runtime;

use crate::backup::Backup;
use crate::migrate::Age;
use crate::store::{Outcome, Store, Trouble};
use crate::tree;

/// How long to queue behind other processes. An import holds the store for about half of it at a time.
const QUEUE_PATIENCE: Duration = Duration::from_secs(30);
/// How long to wait for something other than sitemend, such as the `surreal` command, which may never let go.
const STRANGER_PATIENCE: Duration = Duration::from_secs(3);
const CLOSE_PATIENCE: Duration = Duration::from_secs(120);
const QUERY_PATIENCE: Duration = Duration::from_secs(600);
/// No reader lives this long, so an older copy was left by one that was killed.
const COPY_LIFETIME: Duration = Duration::from_secs(3600);
/// SurrealDB's own advice; its query engine recurses deeply.
const STACK_BYTES: usize = 10 << 20;

const DATA_FOLDER: &str = "surrealkv";
const COPIES_FOLDER: &str = "readers";
/// SurrealKV holds this file in its folder until it has closed.
const ENGINE_LOCK: &str = "LOCK";
/// Ours, taken first: SurrealKV can only fail on its lock, never wait for it.
const QUEUE_LOCK: &str = "queue.lock";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
}

pub fn is_unwritten(folder: &Path) -> bool {
    matches!(folder.join(DATA_FOLDER).try_exists(), Ok(false))
}

pub async fn with_store<T, Work>(
    folder: &Path,
    access: Access,
    work: impl FnOnce(Store) -> Work + Send + 'static,
) -> Outcome<T>
where
    T: Send + 'static,
    Work: Future<Output = Outcome<T>>,
{
    let folder = folder.to_owned();
    let own = folder.clone();
    let done = apart(move || if access == Access::Read { read(&own, work) } else { write(&own, work) }).await;
    if matches!(done, Err(Trouble::Damage(_))) {
        apart(move || blame_the_machine(&folder)).await?;
    }
    done
}

/// SurrealDB reports a file that it may not open, a full disk and a broken table alike. So a store counts as damaged only
/// if all its files can be used, and an empty one can be made beside it.
fn blame_the_machine(folder: &Path) -> Outcome<()> {
    fn try_files(path: &Path) -> std::io::Result<()> {
        if !path.is_dir() {
            return File::options().read(true).append(true).open(path).map(drop);
        }
        tempfile::tempfile_in(path)?;
        fs::read_dir(path)?.try_for_each(|entry| try_files(&entry?.path()))
    }
    let (_turn, data) = take_turn(folder)?;
    try_files(&data).map_err(Trouble::unavailable)?;
    let trial = tempfile::tempdir_in(folder).map_err(Trouble::unavailable)?;
    // The log is replayed, and tables merged, into new files that can be as large as the old.
    tree::try_room(&data, trial.path()).map_err(Trouble::unavailable)?;
    opened(&trial.path().join(DATA_FOLDER), "every", async |store| store.migrate().await).map_err(Trouble::unavailable)
}

/// Returns where the store now lies. The next write starts an empty one.
pub async fn set_aside(folder: &Path) -> Outcome<PathBuf> {
    let (folder, now) = (folder.to_owned(), jiff::Timestamp::now());
    apart(move || {
        let (_turn, data) = take_turn(&folder)?;
        let aside = folder.join(format!("damaged-{}", now.strftime("%Y%m%d-%H%M%S%.3f")));
        fs::rename(data, &aside).map(|()| aside).map_err(Trouble::unavailable)
    })
    .await
}

/// On a thread of its own, so that a caller who gives up cannot cut the store's shutdown short.
async fn apart<T: Send + 'static>(work: impl FnOnce() -> Outcome<T> + Send + 'static) -> Outcome<T> {
    let (send, receive) = tokio::sync::oneshot::channel();
    let thread = std::thread::Builder::new().name("memory".to_owned()).stack_size(STACK_BYTES);
    thread.spawn(move || drop(send.send(work()))).map_err(Trouble::unavailable)?;
    receive.await.unwrap_or_else(|_| Err(Trouble::damage("SurrealDB gave way on it")))
}

fn write<T, Work: Future<Output = Outcome<T>>>(folder: &Path, work: impl FnOnce(Store) -> Work) -> Outcome<T> {
    let ((_turn, data), started) = (take_turn(folder)?, Instant::now());
    let done = opened(&data, "every", async |store| {
        let store = Store { backup: Some(Backup::beside(folder)), ..store };
        store.migrate().await?;
        work(store).await
    })?;
    settle(&data)?;
    tracing::debug!("the store was held for {} ms", started.elapsed().as_millis());
    Ok(done)
}

fn read<T, Work: Future<Output = Outcome<T>>>(folder: &Path, work: impl FnOnce(Store) -> Work) -> Outcome<T> {
    let unless_outdated = on_copy(folder, async |store| match store.age().await? {
        Age::Current => work(store).await.map(Ok),
        _ => Ok(Err(work)),
    });
    unless_outdated?.or_else(|work| write(folder, work))
}

fn on_copy<T>(folder: &Path, work: impl AsyncFnOnce(Store) -> Outcome<T>) -> Outcome<T> {
    let (turn, data) = take_turn(folder)?;
    settle(&data)?;
    let copies = data.with_file_name(COPIES_FOLDER);
    let is_stale = |copy: &fs::DirEntry| {
        copy.metadata()
            .and_then(|copy| copy.modified())
            .is_ok_and(|at| at.elapsed().is_ok_and(|age| age > COPY_LIFETIME))
    };
    fs::read_dir(&copies)
        .into_iter()
        .flatten()
        .flatten()
        .filter(is_stale)
        .for_each(|copy| drop(fs::remove_dir_all(copy.path())));
    let copy =
        fs::create_dir_all(&copies).and_then(|()| tempfile::tempdir_in(&copies)).map_err(Trouble::unavailable)?;
    tree::copy(&data, copy.path()).map_err(Trouble::unavailable)?;
    drop(turn);
    opened(copy.path(), "never", work)
}

/// An opening replays the log and merges one level.
fn settle(data: &Path) -> Outcome<()> {
    for _ in (0..3).take_while(|_| !tree::is_settled(data)) {
        opened(data, "every", async |_| Ok(()))?;
    }
    Ok(())
}

/// With a runtime of its own, so that none of SurrealDB's background tasks outlives the work.
fn opened<T>(data: &Path, sync: &str, work: impl AsyncFnOnce(Store) -> Outcome<T>) -> Outcome<T> {
    let Some(path) = data.to_str().filter(|path| !path.contains('?')) else {
        return Err(Trouble::unavailable("SurrealDB cannot open a path that holds `?` or is not UTF-8"));
    };
    let (runtime, started) = (runtime().map_err(Trouble::unavailable)?, Instant::now());
    let result = runtime.block_on(async {
        let database = surrealdb::engine::any::connect(format!("surrealkv://{path}?sync={sync}")).await;
        let store = Store::new(database.map_err(Trouble::damage)?, QUERY_PATIENCE).await?;
        tracing::debug!("the store is open after {:?}", started.elapsed());
        work(store).await
    });
    tracing::debug!("its work is done after {:?}", started.elapsed());
    // Dropping the last handle only starts the shutdown. Leaving before its end loses nothing, but the next process
    // would have to replay the log.
    match lock(&data.join(ENGINE_LOCK), CLOSE_PATIENCE) {
        Ok(_) => tracing::debug!("it is closed after {:?}", started.elapsed()),
        Err(error) => tracing::debug!("it did not close: {error}"),
    }
    result
}

fn runtime() -> std::io::Result<Runtime> {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).thread_stack_size(STACK_BYTES).enable_all().build()
}

/// The lock to hold, and the store's folder.
fn take_turn(folder: &Path) -> Outcome<(File, PathBuf)> {
    let data = std::path::absolute(folder.join(DATA_FOLDER)).map_err(Trouble::unavailable)?;
    fs::create_dir_all(&data).map_err(Trouble::unavailable)?;
    let turn = lock(&folder.join(QUEUE_LOCK), QUEUE_PATIENCE)?;
    drop(lock(&data.join(ENGINE_LOCK), STRANGER_PATIENCE)?);
    Ok((turn, data))
}

fn lock(path: &Path, patience: Duration) -> Outcome<File> {
    let file = File::options().append(true).create(true).open(path).map_err(Trouble::unavailable)?;
    let deadline = Instant::now() + patience;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(Trouble::unavailable(error)),
            Err(TryLockError::WouldBlock) if Instant::now() >= deadline => {
                return Err(Trouble::unavailable("another process keeps it locked"));
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(fastrand::u64(1..5))),
        }
    }
}
