use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use eksctl_engine::state::*;
use eksctl_engine::*;

use crate::cloud::*;

pub const DESTROY: Goal = Goal::Destroy { delete_data: true };

/// One wanted thing. Its address is its name.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Item {
    pub kind: u8,
    pub name: String,
    pub parent: Option<String>,
    pub link: Option<String>,
    pub shape: u8,
    pub value: u8,
    pub size: u8,
    pub tag: Option<u8>,
}

pub fn item(kind: u8, name: &str) -> Item {
    Item { kind, name: name.to_owned(), ..Item::default() }
}

impl Item {
    pub fn under(self, parent: &str) -> Self {
        Self { parent: Some(parent.to_owned()), ..self }
    }

    fn add<const K: u8>(&self, graph: &mut Graph) {
        let id = |name: &Option<String>| name.as_deref().map(|name| Handle::<()>::at(name).id());
        let tags = self.tag.filter(|_| K != UNTAGGED).map(|tag| (format!("key{tag}"), "set".to_owned()));
        let Item { shape, value, size, .. } = *self;
        let (name, parent, link, tags) =
            (self.name.clone(), id(&self.parent), id(&self.link), tags.into_iter().collect());
        graph.add(self.name.as_str(), Thing::<K, Input>(Spec { name, parent, shape, link, value, size, tags }));
    }
}

pub fn graph(items: &[Item]) -> Graph {
    let mut graph = Graph::default();
    for item in items {
        let adders = [Item::add::<0>, Item::add::<1>, Item::add::<2>, Item::add::<3>, Item::add::<4>, Item::add::<5>];
        adders[usize::from(item.kind)](item, &mut graph);
    }
    graph
}

pub fn identity() -> Identity {
    Identity::new("stack", "region", "account")
}

#[async_trait]
impl Watcher for Cloud {
    async fn notice(&self, _: Write<'_>, _: bool) {
        self.crash_point().await;
    }
}

#[derive(Clone, Default)]
pub struct Bench {
    pub cloud: Cloud,
    pub store: MemoryStore,
}

impl Bench {
    pub fn engine(&self) -> Engine {
        Engine { registry: self.cloud.registry(), timing: Timing::default() }
    }

    pub async fn session(&self) -> Session {
        let store: Watched<Arc<dyn Store>> = Watched(Arc::new(self.store.clone()), Arc::new(self.cloud.clone()));
        Session::open(&store, identity(), &Holder::new("test"), Duration::ZERO).await.unwrap()
    }

    pub async fn state(&self) -> State {
        State::of(identity(), load(&self.store).await.unwrap(), "memory").unwrap()
    }

    pub async fn plan(&self, items: &[Item]) -> Result<Preview, Error> {
        Ok(self.engine().plan(self.state().await, &graph(items), Goal::Apply).await?.preview().clone())
    }

    pub async fn run(&self, blueprint: &dyn Blueprint, goal: Goal, options: &ApplyOptions) -> Result<Report, Error> {
        let (engine, mut session) = (self.engine(), self.session().await);
        let plan = engine.plan(session.state().clone(), blueprint, goal).await?;
        engine.apply(&mut session, &plan, options).await
    }

    /// Runs to the end with consent to everything.
    pub async fn reach(&self, items: &[Item], goal: Goal) -> Report {
        let report = self.run(&graph(items), goal, &self.consent().await).await.unwrap();
        assert!(report.is_complete(), "{report:#?}");
        report
    }

    pub async fn apply(&self, items: &[Item]) -> Report {
        self.reach(items, Goal::Apply).await
    }

    pub async fn consent(&self) -> ApplyOptions {
        let addresses = self.state().await.resources.into_values().map(|record| record.address);
        ApplyOptions { allow_destroy: addresses.collect(), ..ApplyOptions::default() }
    }

    /// The changing calls since the last look.
    pub fn calls(&self) -> Vec<String> {
        self.cloud.world().log.drain(..).map(|(call, _)| call).collect()
    }

    pub fn edit(&self, name: &str, edit: impl FnOnce(&mut Object)) {
        edit(self.cloud.world().objects.values_mut().find(|object| object.spec.name == name).unwrap());
    }

    /// The cloud holds exactly `items`, state knows exactly that, and a plan has nothing to do.
    pub async fn assert_is(&self, items: &[Item]) {
        assert_eq!(self.plan(items).await.unwrap().changes, []);
        let state = self.state().await;
        let objects = self.cloud.world().objects.clone();
        // A successor's name has a suffix.
        let name = |id: &Option<String>| Some(objects[id.as_ref()?].spec.name.split('-').next()?.to_owned());
        let as_item = |(id, Object { kind, spec, .. }): (&String, &Object)| Item {
            kind: *kind,
            name: name(&Some(id.clone())).unwrap(),
            parent: name(&spec.parent),
            link: name(&spec.link),
            shape: spec.shape,
            value: spec.value,
            size: spec.size,
            tag: spec.tags.keys().filter_map(|key| key.strip_prefix("key")?.parse::<u8>().ok()).reduce(|_, _| u8::MAX),
        };
        let (mut found, mut wanted): (Vec<_>, _) = (objects.iter().map(as_item).collect(), items.to_vec());
        wanted.iter_mut().filter(|item| item.kind == UNTAGGED).for_each(|item| item.tag = None);
        [&mut found, &mut wanted].into_iter().for_each(|items| items.sort_by(|a, b| a.name.cmp(&b.name)));
        assert_eq!(found, wanted);
        let mut recorded: Vec<_> = state.resources.values().map(|record| record.id.clone().unwrap()).collect();
        recorded.sort();
        assert_eq!(recorded, objects.keys().cloned().collect::<Vec<_>>());
    }
}
