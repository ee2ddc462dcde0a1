//! Removal, by label. A sandbox is alive exactly as long as its door runs, which holds across processes, homes and
//! machines that share an engine.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, SystemTime};

use bollard::models::{ContainerSummary, ContainerSummaryStateEnum as State, Volume};
use bollard::query_parameters::{
    ListContainersOptions, ListVolumesOptions, RemoveContainerOptions, RemoveVolumeOptions,
};
use futures_util::future::join_all;

use super::engine::{Engine, OWNER_LABEL, OrDocker, status};
use super::relay::DOOR_LABEL;
use crate::error::Result;

/// A door that was created this long ago and never started has lost its owner.
const LONGEST_START_SECONDS: u64 = 10 * 60;

pub(super) async fn dead_runs(engine: Engine) -> Result<()> {
    let (volumes, containers) = list(&engine, OWNER_LABEL.to_owned()).await?;
    let live: HashSet<&str> = containers.iter().filter(|container| is_open_door(container)).filter_map(owner).collect();
    let is_dead = |owner: &str| !owner.is_empty() && owner != &*engine.owner && !live.contains(owner);
    let dead_containers = containers.iter().filter(|container| owner(container).is_some_and(is_dead));
    let dead_volumes =
        volumes.iter().filter(|volume| volume.labels.get(OWNER_LABEL).is_some_and(|owner| is_dead(owner)));
    let dead_containers: Vec<String> = dead_containers.filter_map(|container| container.id.clone()).collect();
    let dead_volumes: Vec<String> = dead_volumes.map(|volume| volume.name.clone()).collect();
    remove(&engine, &dead_containers, &dead_volumes).await
}

pub(super) async fn own_run(engine: &Engine) -> Result<()> {
    let (volumes, containers) = list(engine, format!("{OWNER_LABEL}={}", engine.owner)).await?;
    let containers: Vec<String> = containers.into_iter().filter_map(|container| container.id).collect();
    let volumes: Vec<String> = volumes.into_iter().map(|volume| volume.name).collect();
    remove(engine, &containers, &volumes).await
}

/// Tries them all, whatever fails.
pub(super) async fn remove(engine: &Engine, containers: &[String], volumes: &[String]) -> Result<()> {
    let docker = engine.patient();
    let options = RemoveContainerOptions { force: true, v: true, link: false };
    let containers = containers.iter().map(|name| until_gone(|| docker.remove_container(name, Some(options.clone()))));
    let mut results = join_all(containers).await;
    let volumes = volumes.iter().map(|name| until_gone(|| docker.remove_volume(name, None::<RemoveVolumeOptions>)));
    results.extend(join_all(volumes).await);
    results.into_iter().collect()
}

/// A conflict means that someone else is removing it, or what uses it.
async fn until_gone<F: Future<Output = Result<(), bollard::errors::Error>>>(remove: impl Fn() -> F) -> Result<()> {
    let mut tries_left = 50;
    loop {
        match remove().await {
            Err(error) if status(&error) == Some(404) => return Ok(()),
            Err(error) if matches!(status(&error), Some(409 | 500)) && tries_left > 0 => tries_left -= 1,
            result => return result.or_docker("remove a container or volume"),
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

/// Volumes first: each is made after its door, so a live one's door is sure to be in the later list.
async fn list(engine: &Engine, label: String) -> Result<(Vec<Volume>, Vec<ContainerSummary>)> {
    let filters = Some(HashMap::from([("label".to_owned(), vec![label])]));
    let docker = engine.quick();
    let volumes = docker.list_volumes(Some(ListVolumesOptions { filters: filters.clone() })).await;
    let volumes = volumes.or_docker("list volumes")?.volumes.unwrap_or_default();
    let containers =
        docker.list_containers(Some(ListContainersOptions { all: true, filters, ..Default::default() })).await;
    Ok((volumes, containers.or_docker("list containers")?))
}

fn owner(container: &ContainerSummary) -> Option<&str> {
    container.labels.as_ref()?.get(OWNER_LABEL).map(String::as_str)
}

fn is_open_door(container: &ContainerSummary) -> bool {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
    let age = now.saturating_sub(container.created.unwrap_or_default().unsigned_abs());
    container.labels.as_ref().is_some_and(|labels| labels.contains_key(DOOR_LABEL))
        && match container.state {
            Some(State::EXITED | State::DEAD | State::REMOVING) => false,
            Some(State::CREATED) => age < LONGEST_START_SECONDS,
            _ => true,
        }
}
