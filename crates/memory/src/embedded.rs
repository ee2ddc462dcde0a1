//! The embedded store admits one process, so it is opened for one operation at a time.

use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use sitemend_core::memory::MemoryError;

use crate::store::Store;

/// How long to queue behind other processes.
const OPEN_PATIENCE: Duration = Duration::from_secs(30);
const CLOSE_PATIENCE: Duration = Duration::from_secs(10);
/// SurrealDB's own advice; its query engine recurses deeply.
const STACK_BYTES: usize = 10 << 20;

const DATA_FOLDER: &str = "surrealkv";
/// SurrealKV holds this file in its folder until it has closed.
const ENGINE_LOCK: &str = "LOCK";
/// Ours, taken first: SurrealKV can only fail on its lock, never wait for it.
const QUEUE_LOCK: &str = "queue.lock";

pub fn is_unwritten(folder: &Path) -> bool {
    matches!(folder.join(DATA_FOLDER).try_exists(), Ok(false))
}

/// The work gets a thread and a runtime of its own: a caller that gives up cannot cut the store's shutdown short,
/// and none of SurrealDB's background tasks outlives the operation.
pub async fn with_store<T, Work>(
    folder: &Path,
    work: impl FnOnce(Store) -> Work + Send + 'static,
) -> Result<T, MemoryError>
where
    T: Send + 'static,
    Work: Future<Output = Result<T, MemoryError>>,
{
    let (send, receive) = tokio::sync::oneshot::channel();
    let owned = folder.to_owned();
    let thread = std::thread::Builder::new().name("memory".to_owned()).stack_size(STACK_BYTES);
    let result = match thread.spawn(move || drop(send.send(hold(&owned, work)))) {
        Ok(_) => receive.await.unwrap_or_else(|_| Err(MemoryError("the store is damaged".to_owned()))),
        Err(error) => Err(io_error(error)),
    };
    result.map_err(|cause| MemoryError(format!("cannot use the memory in {}: {cause}", folder.display())))
}

fn hold<T, Work>(folder: &Path, work: impl FnOnce(Store) -> Work) -> Result<T, MemoryError>
where
    Work: Future<Output = Result<T, MemoryError>>,
{
    let data = std::path::absolute(folder.join(DATA_FOLDER)).map_err(io_error)?;
    let Some(path) = data.to_str().filter(|path| !path.contains('?')) else {
        return Err(MemoryError("SurrealDB cannot open a path that holds `?` or is not UTF-8".to_owned()));
    };
    std::fs::create_dir_all(&data).map_err(io_error)?;
    let deadline = Instant::now() + OPEN_PATIENCE;
    let _turn = lock(&folder.join(QUEUE_LOCK), deadline)?;
    // Something other than sitemend, such as the `surreal` command, may have it open.
    drop(lock(&data.join(ENGINE_LOCK), deadline)?);

    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime.worker_threads(1).thread_stack_size(STACK_BYTES).enable_all().build().map_err(io_error)?;
    let result = runtime.block_on(async {
        let database = surrealdb::engine::any::connect(format!("surrealkv://{path}")).await;
        work(Store::prepare(database.map_err(crate::store::error)?).await?).await
    });
    // Dropping the last handle only starts the shutdown. Leaving before its end loses nothing, but the next process
    // would have to replay the log.
    if let Err(error) = lock(&data.join(ENGINE_LOCK), Instant::now() + CLOSE_PATIENCE) {
        tracing::debug!("the memory store did not close: {error}");
    }
    result
}

fn lock(path: &Path, deadline: Instant) -> Result<File, MemoryError> {
    let file = File::options().append(true).create(true).open(path).map_err(io_error)?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::Error(error)) => return Err(io_error(error)),
            Err(TryLockError::WouldBlock) if Instant::now() >= deadline => {
                return Err(MemoryError("another process keeps it locked".to_owned()));
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(fastrand::u64(2..8))),
        }
    }
}

fn io_error(error: std::io::Error) -> MemoryError {
    MemoryError(error.to_string())
}
