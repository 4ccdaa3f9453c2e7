//! The library's side of the benchmark: does one thing and prints how many seconds it took.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use eksctl_rs::engine::state::{self, Holder, Identity, Session, Watched, Watcher, Write};
use eksctl_rs::engine::{self, Deletion, Draft, Driver, Engine, Fault, Graph, Kind, Live, Rules, Search, Tags, Target};
use eksctl_rs::{ApplyOptions, Connection, Goal, StateLocation, config};
use serde::{Deserialize, Serialize};

/// How many steps run side by side. It is the same at every size, so that larger stacks gain nothing from larger flushes.
const WIDTH: usize = 25;

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match &arguments[..] {
        [verb, location, count] if verb == "state" => state_cost(location.parse()?, count.parse()?).await,
        [verb, files @ ..] => command(verb, files).await,
        [] => Err("usage: bench VERB FILE..., or bench state LOCATION COUNT".into()),
    }
}

async fn command(verb: &str, files: &[String]) -> Result<(), Box<dyn Error>> {
    let (start, connection) = (Instant::now(), Connection::default());
    let loaded = config::load(files, &config::Options::from_process_env())?;
    match verb {
        "validate" => {}
        "output" => {
            let store = connection.store_at(&loaded.config, &StateLocation::of(&loaded.config, None)?).await;
            state::load(&*store).await?.ok_or("there is no state")?;
        }
        _ => {
            let stack = connection.open(loaded).await?;
            let plan =
                stack.plan(if verb == "destroy" { Goal::Destroy { delete_data: false } } else { Goal::Apply }).await?;
            if verb != "plan" && !stack.apply(&plan, &ApplyOptions::default()).await?.is_complete() {
                return Err("it did not finish".into());
            }
        }
    }
    println!("{}", start.elapsed().as_secs_f64());
    Ok(())
}

/// Applies resources that cost no call, so that the time is the engine's and the store's. Also prints the bytes written.
async fn state_cost(location: StateLocation, count: usize) -> Result<(), Box<dyn Error>> {
    let (connection, mut config) = (Connection::default(), config::Config::default());
    (config.metadata.name, config.metadata.region) = ("bench".to_owned(), "us-west-2".to_owned());
    if let StateLocation::S3 { bucket, .. } = &location {
        connection.aws("us-west-2").await.create_state_bucket(bucket).await?;
    }
    let written = Arc::new(ByteCount::default());
    let store = Watched(connection.store_at(&config, &location).await, written.clone());
    let (mut graph, mut engine) =
        (Graph::default(), Engine { registry: Default::default(), timing: Default::default() });
    engine.registry.add(Free);
    for number in 0..count {
        let resource = graph.add(format!("r{number}"), Free::spec());
        graph.after(resource, number.checked_sub(WIDTH).map(|earlier| engine::Address::from(format!("r{earlier}"))));
    }
    let identity = Identity::new("bench", "us-west-2", "0");
    let mut session = Session::open(&store, identity, &Holder::new("bench"), Duration::ZERO).await?;
    let plan = engine.plan(session.state().clone(), &graph, Goal::Apply).await?;
    let report = engine.apply(&mut session, &plan, &ApplyOptions::default()).await?;
    session.close().await?;
    if !report.is_complete() {
        return Err(format!("it did not finish: {:?} {:?}", report.failed.first(), report.store_error).into());
    }
    println!("{} {}", report.elapsed.as_secs_f64(), written.0.load(Ordering::Relaxed));
    Ok(())
}

struct Free;

#[derive(Clone, Default, Serialize, Deserialize)]
struct Spec {
    padding: String,
    tags: Tags,
}

impl Free {
    fn spec() -> Spec {
        Spec { padding: "x".repeat(200), tags: Tags::new() }
    }
}

impl Kind for Spec {
    const NAME: &'static str = "bench.free";

    fn rules() -> Rules {
        Rules::new().tagged()
    }
}

impl Draft for Spec {
    type Kind = Self;
}

impl Driver for Free {
    type Kind = Spec;

    async fn read(&self, targets: &[Target<Spec>]) -> Result<Vec<Live<Spec>>, Fault> {
        Ok(targets.iter().map(|target| Live::new(&target.id, target.spec.clone())).collect())
    }

    async fn find(&self, _: &Spec, _: &Search) -> Result<Vec<String>, Fault> {
        Ok(Vec::new())
    }

    async fn create(&self, _: &Spec, token: &str) -> Result<String, Fault> {
        Ok(token.to_owned())
    }

    async fn delete(&self, _: &Target<Spec>, _: &Deletion) -> Result<(), Fault> {
        Ok(())
    }
}

#[derive(Default)]
struct ByteCount(AtomicUsize);

#[async_trait]
impl Watcher for ByteCount {
    async fn notice(&self, write: Write<'_>, done: bool) {
        let (Write::Line(bytes) | Write::Checkpoint(bytes)) = write;
        self.0.fetch_add(if done { bytes.len() } else { 0 }, Ordering::Relaxed);
    }
}
