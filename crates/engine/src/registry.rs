//! Drivers by the name of their kind, with their types erased.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use async_trait::async_trait;
use futures::future::try_join_all;
use serde_json::Value;
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::{Deletion, Driver, Error, Fault, Fields, Kind, Live, Pace, Rules, Search, Target, Update};

/// The kinds that an [`Engine`](crate::Engine) can work with.
#[derive(Clone, Default)]
pub struct Registry {
    kinds: BTreeMap<&'static str, Arc<Registered>>,
}

pub(crate) struct Registered {
    pub name: &'static str,
    pub rules: Rules,
    pub batch: usize,
    /// The value of each field that older state does not have.
    pub defaults: Fields,
    pub driver: Box<dyn Erased>,
    gate: Semaphore,
}

/// Bounds the memory of calls that would only queue at their service's own limit.
const CALLS_PER_KIND: usize = 64;

impl Registry {
    /// Adds a kind, or gives a kind another driver.
    pub fn add<D: Driver>(&mut self, driver: D) -> &mut Self {
        let (name, defaults) = (D::Kind::NAME, erase(D::Kind::default()).unwrap_or_default());
        let (driver, gate) = (Box::new(driver), Semaphore::new(CALLS_PER_KIND));
        let kind = Registered { name, rules: D::Kind::rules(), batch: D::BATCH, defaults, driver, gate };
        self.kinds.insert(name, Arc::new(kind));
        self
    }

    /// Each kind's name, its rules, and its fields with their default values.
    pub fn kinds(&self) -> impl Iterator<Item = (&'static str, &Rules, &Fields)> {
        self.kinds.values().map(|kind| (kind.name, &kind.rules, &kind.defaults))
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Arc<Registered>> {
        self.kinds.values()
    }

    pub(crate) fn get(&self, name: &str) -> Result<&Arc<Registered>, Error> {
        self.kinds.get(name).ok_or_else(|| Error::UnknownKind(name.to_owned()))
    }
}

impl Registered {
    /// Hold this during one short call.
    pub async fn admit(&self) -> Option<SemaphorePermit<'_>> {
        self.gate.acquire().await.ok()
    }

    async fn read_batch(&self, batch: &[Target<Fields>]) -> Result<Vec<Live<Fields>>, Fault> {
        let _admitted = self.admit().await;
        self.driver.read(batch).await
    }

    pub async fn find(&self, spec: &Fields, search: &Search, pace: &Pace) -> Result<Vec<Target<Fields>>, Fault> {
        let ids = pace.retry(|| async {
            let _admitted = self.admit().await;
            self.driver.find(spec, search).await
        });
        Ok(ids.await?.into_iter().map(|id| Target { id, spec: spec.clone(), deleting: false }).collect())
    }

    /// Reads any number of resources, by id.
    pub async fn read(&self, targets: &[Target<Fields>], pace: &Pace) -> Result<HashMap<String, Live<Fields>>, Fault> {
        let batches = targets.chunks(self.batch.max(1)).map(|batch| pace.retry(|| self.read_batch(batch)));
        let mut found: HashMap<_, _> =
            try_join_all(batches).await?.into_iter().flatten().map(|l| (l.id.clone(), l)).collect();
        // A listing may hold more than was asked for.
        Ok(targets.iter().filter_map(|target| found.remove_entry(&target.id)).collect())
    }

    /// The resources that exist among those that the driver finds.
    pub async fn candidates(&self, spec: &Fields, search: &Search, pace: &Pace) -> Result<Vec<Live<Fields>>, Fault> {
        let targets = self.find(spec, search, pace).await?;
        let mut found: Vec<_> = self.read(&targets, pace).await?.into_values().collect();
        found.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(found)
    }
}

#[async_trait]
pub(crate) trait Erased: Send + Sync {
    async fn read(&self, targets: &[Target<Fields>]) -> Result<Vec<Live<Fields>>, Fault>;
    async fn find(&self, spec: &Fields, search: &Search) -> Result<Vec<String>, Fault>;
    async fn create(&self, spec: &Fields, token: &str) -> Result<String, Fault>;
    async fn update(&self, update: Update<Fields>) -> Result<(), Fault>;
    async fn delete(&self, target: &Target<Fields>, deletion: &Deletion) -> Result<(), Fault>;
    async fn collateral(&self, target: &Target<Fields>) -> Result<Vec<String>, Fault>;
    async fn holds_data(&self, target: &Target<Fields>) -> Result<bool, Fault>;
}

#[async_trait]
impl<D: Driver> Erased for D {
    async fn read(&self, targets: &[Target<Fields>]) -> Result<Vec<Live<Fields>>, Fault> {
        let targets = targets.iter().map(typed_target).collect::<Result<Vec<_>, _>>()?;
        Driver::read(self, &targets).await?.into_iter().map(|live| live.try_map(erase)).collect()
    }

    async fn find(&self, spec: &Fields, search: &Search) -> Result<Vec<String>, Fault> {
        Driver::find(self, &typed(spec)?, search).await
    }

    async fn create(&self, spec: &Fields, token: &str) -> Result<String, Fault> {
        Driver::create(self, &typed(spec)?, token).await
    }

    async fn update(&self, update: Update<Fields>) -> Result<(), Fault> {
        let Update { id, want, live, pace, changed, outputs } = update;
        Driver::update(self, &Update { id, want: typed(&want)?, live: typed(&live)?, pace, changed, outputs }).await
    }

    async fn delete(&self, target: &Target<Fields>, deletion: &Deletion) -> Result<(), Fault> {
        Driver::delete(self, &typed_target(target)?, deletion).await
    }

    async fn collateral(&self, target: &Target<Fields>) -> Result<Vec<String>, Fault> {
        Driver::collateral(self, &typed_target(target)?).await
    }

    async fn holds_data(&self, target: &Target<Fields>) -> Result<bool, Fault> {
        Driver::holds_data(self, &typed_target(target)?).await
    }
}

pub(crate) fn typed<K: Kind>(fields: &Fields) -> Result<K, Fault> {
    K::deserialize(fields).map_err(|error| Fault::refused(format!("not a valid {}: {error}", K::NAME)))
}

fn typed_target<K: Kind>(target: &Target<Fields>) -> Result<Target<K>, Fault> {
    Ok(Target { id: target.id.clone(), spec: typed(&target.spec)?, deleting: target.deleting })
}

fn erase<K: Kind>(spec: K) -> Result<Fields, Fault> {
    match serde_json::to_value(spec) {
        Ok(Value::Object(fields)) => Ok(fields),
        _ => Err(Fault::refused(format!("the spec of {} is not a struct of JSON values", K::NAME))),
    }
}
