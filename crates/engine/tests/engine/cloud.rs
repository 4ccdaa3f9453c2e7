//! Three kinds that cover the ways of finding a resource again: by name and tags, by tags alone, by name alone.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use eksctl_engine::*;
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, sleep};

pub const NAMED: u8 = 0;
pub const NAMELESS: u8 = 1;
pub const UNTAGGED: u8 = 2;
/// Like `NAMED`, with successors and a guard on its capacity.
pub const GROUP: u8 = 3;
/// Like `NAMED`, and holds data while its value is not 0.
pub const DATA: u8 = 4;
/// Like `UNTAGGED`, and lives inside a `NAMED`.
pub const INSIDE: u8 = 5;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Spec<I = String> {
    pub name: String,
    /// Fixed at creation, like `shape`.
    pub parent: Option<I>,
    pub shape: u8,
    pub link: Option<I>,
    /// The create call cannot set it.
    pub value: u8,
    pub size: u8,
    pub tags: Tags,
}

/// A spec as one of the kinds.
#[derive(Default)]
pub struct Thing<const K: u8, I = String>(pub Spec<I>);

impl<const K: u8, I: Serialize> Serialize for Thing<K, I> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.serialize(serializer)
    }
}

impl<'de, const K: u8> Deserialize<'de> for Thing<K> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Spec::deserialize(deserializer).map(Self)
    }
}

impl<const K: u8> std::ops::Deref for Thing<K> {
    type Target = Spec;

    fn deref(&self) -> &Spec {
        &self.0
    }
}

impl<const K: u8> Kind for Thing<K> {
    const NAME: &'static str = ["named", "nameless", "untagged", "group", "data", "inside"][K as usize];

    fn rules() -> Rules {
        let rules = Rules::new().replaces(&["parent", "shape"]).edits_only(&["size"]).takes(5, 2, 3);
        match K {
            NAMELESS => rules.tagged(),
            UNTAGGED => rules.claims(&["parent", "name"]),
            INSIDE => rules.claims(&["name"]).inside::<Thing<NAMED>>(),
            GROUP => rules.tagged().claims(&["name"]).successors("name", 20).guard(Guard::Capacity),
            DATA => rules.tagged().claims(&["name"]).guard(Guard::Data),
            _ => rules.tagged().claims(&["name"]),
        }
    }
}

impl<const K: u8> Draft for Thing<K, Input> {
    type Kind = Thing<K>;
}

#[derive(Clone, Debug)]
pub struct Object {
    pub kind: u8,
    pub spec: Spec,
    pub born: Instant,
    pub serial: u32,
    pub fails: bool,
}

#[derive(Default)]
pub struct World {
    pub objects: BTreeMap<String, Object>,
    /// Each changing call that took effect, such as `create a`, with its time.
    pub log: Vec<(String, Instant)>,
    pub made: u32,
    /// How long a new object stays invisible, and then pending.
    pub lag: Duration,
    pub boot: Duration,
    /// What reads show under an id while its new object is invisible.
    pub ghosts: BTreeMap<String, Object>,
    /// Until then, every object reads as being deleted.
    pub deleting_until: Option<Instant>,
    /// The percentage of calls that are throttled or lose their answer.
    pub fault_percent: u8,
    pub random: Option<fastrand::Rng>,
    /// How many more creates are accepted and then fail.
    pub duds: u32,
    pub refused_name: Option<String>,
    pub reads_fail: bool,
    /// The run is stopped when this many more calls and journal writes have begun or ended.
    pub fuse: Option<u32>,
    pub blown: CancellationToken,
}

#[derive(Clone, Default)]
pub struct Cloud(Arc<Mutex<World>>);

impl Cloud {
    pub fn world(&self) -> MutexGuard<'_, World> {
        self.0.lock().unwrap()
    }

    pub fn registry(&self) -> Registry {
        let mut registry = Registry::default();
        registry.add(Things::<NAMED>(self.clone())).add(Things::<NAMELESS>(self.clone()));
        registry.add(Things::<UNTAGGED>(self.clone())).add(Things::<GROUP>(self.clone()));
        registry.add(Things::<DATA>(self.clone())).add(Things::<INSIDE>(self.clone()));
        registry
    }

    /// A place where a crash can strike. It never returns if one does.
    pub async fn crash_point(&self) {
        let blown = {
            let mut world = self.world();
            if world.fuse == Some(0) {
                world.blown.cancel();
            }
            world.fuse = world.fuse.map(|left| left.saturating_sub(1));
            world.blown.is_cancelled()
        };
        if blown {
            std::future::pending::<()>().await;
        }
    }

    fn faulted(&self) -> bool {
        let mut world = self.world();
        let percent = world.fault_percent;
        world.random.as_mut().is_some_and(|random| random.u8(0..100) < percent)
    }

    async fn change<T>(&self, what: String, effect: impl FnOnce(&mut World) -> Result<T, Fault>) -> Result<T, Fault> {
        sleep(Duration::from_millis(10)).await;
        self.crash_point().await;
        if self.faulted() {
            return Err(Fault::new(Class::Passing(Duration::from_secs(600)), "throttled"));
        }
        let result = effect(&mut self.world())?;
        self.world().log.push((what, Instant::now()));
        self.crash_point().await;
        if self.faulted() { Err(Fault::new(Class::Unsure, "the answer was lost")) } else { Ok(result) }
    }

    fn visible(&self, kind: u8) -> Vec<(String, Object)> {
        let world = self.world();
        let seen = world.objects.iter().filter(|(_, object)| object.kind == kind).filter_map(|(id, object)| {
            let shown = if object.born.elapsed() >= world.lag { object } else { world.ghosts.get(id)? };
            Some((id.clone(), shown.clone()))
        });
        seen.collect()
    }
}

fn id_of<const K: u8>(thing: &Thing<K>) -> String {
    match K {
        UNTAGGED => format!("{}/{}", thing.parent.as_deref().unwrap_or_default(), thing.name),
        _ => format!("{K}:{}", thing.name),
    }
}

fn check_exists(world: &World, id: &Option<String>) -> Result<(), Fault> {
    match id {
        Some(id) if !world.objects.contains_key(id) => Err(Fault::refused(format!("{id} does not exist"))),
        _ => Ok(()),
    }
}

struct Things<const K: u8>(Cloud);

impl<const K: u8> Driver for Things<K> {
    type Kind = Thing<K>;
    const BATCH: usize = if K == NAMELESS { 3 } else { 1 };

    async fn read(&self, targets: &[Target<Thing<K>>]) -> Result<Vec<Live<Thing<K>>>, Fault> {
        if self.0.world().reads_fail {
            return Err(Fault::refused("access denied"));
        } else if self.0.faulted() {
            return Err(Fault::new(Class::Unsure, "no answer"));
        }
        let ready_at = self.0.world().boot;
        let deleting = self.0.world().deleting_until.is_some_and(|end| Instant::now() < end);
        let wanted = self.0.visible(K).into_iter().filter(|(id, _)| targets.iter().any(|target| target.id == *id));
        let live = |(id, object): (String, Object)| {
            Live::new(id, Thing(object.spec.clone())).incarnation(Some(object.serial)).status(match object.fails {
                _ if deleting => Status::Deleting,
                _ if object.born.elapsed() < ready_at => Status::Pending("booting".to_owned()),
                true => Status::Failed { reason: "no capacity".to_owned(), retry: true },
                false => Status::Ready,
            })
        };
        Ok(wanted.map(live).collect())
    }

    async fn find(&self, thing: &Thing<K>, search: &Search) -> Result<Vec<String>, Fault> {
        if K != NAMELESS && !search.whole_stack {
            return Ok(vec![id_of(thing)]);
        }
        let matches = |object: &Object| search.tags.iter().all(|(key, value)| object.spec.tags.get(key) == Some(value));
        Ok(self.0.visible(K).into_iter().filter(|(_, object)| matches(object)).map(|(id, _)| id).collect())
    }

    async fn create(&self, thing: &Thing<K>, _: &str) -> Result<String, Fault> {
        let create = |world: &mut World| {
            let id = if K == NAMELESS { format!("id-{}", world.made) } else { id_of(thing) };
            check_exists(world, &thing.parent).and(check_exists(world, &thing.link))?;
            if world.refused_name.as_ref() == Some(&thing.name) {
                return Err(Fault::refused("not allowed"));
            } else if world.objects.contains_key(&id) {
                return Err(Fault::new(Class::Exists, format!("{id} exists")));
            }
            let (spec, fails) = (Spec { value: 0, ..thing.0.clone() }, world.duds > 0);
            world.objects.insert(id.clone(), Object { kind: K, spec, born: Instant::now(), serial: world.made, fails });
            (world.made, world.duds) = (world.made + 1, world.duds.saturating_sub(1));
            Ok(id)
        };
        self.0.change(format!("create {}", thing.name), create).await
    }

    async fn update(&self, Update { id, want, live, .. }: &Update<Thing<K>>) -> Result<(), Fault> {
        let update = |world: &mut World| {
            check_exists(world, &want.link)?;
            let spec = &mut world.objects.get_mut(id).ok_or(Fault::new(Class::NotFound, "gone"))?.spec;
            (spec.link, spec.value, spec.size) = (want.link.clone(), want.value, want.size);
            spec.name = want.name.clone();
            spec.tags.retain(|key, _| !live.tags.contains_key(key));
            spec.tags.extend(want.tags.clone());
            Ok(())
        };
        self.0.change(format!("update {}", want.name), update).await
    }

    async fn delete(&self, Target { id, spec, .. }: &Target<Thing<K>>, _: &Deletion) -> Result<(), Fault> {
        let delete = |world: &mut World| {
            let uses = |object: &&Object| [&object.spec.parent, &object.spec.link].contains(&&Some(id.clone()));
            match world.objects.values().find(uses) {
                Some(user) => Err(Fault::refused(format!("{id} is in use by {}", user.spec.name))),
                None => world.objects.remove(id).map(drop).ok_or(Fault::new(Class::NotFound, "gone")),
            }
        };
        self.0.change(format!("delete {}", spec.name), delete).await
    }

    async fn holds_data(&self, target: &Target<Thing<K>>) -> Result<bool, Fault> {
        Ok(self.0.world().objects.get(&target.id).is_some_and(|object| object.spec.value != 0))
    }
}
