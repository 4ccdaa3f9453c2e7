//! The calls that a kind of resource needs.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Fault, Kind, Output, Pace, Tags};

/// Talks to the service behind one [`Kind`].
///
/// A driver makes calls and nothing else. The engine compares, retries by [`Fault::class`], polls and keeps state.
pub trait Driver: Send + Sync + 'static {
    /// The spec.
    type Kind: Kind;

    /// The most targets that one `read` is given.
    const BATCH: usize = 1;

    /// Reads resources in the spec's own shape, leaving out those that are gone. A failed read is an error.
    fn read(&self, targets: &[Target<Self::Kind>])
    -> impl Future<Output = Result<Vec<Live<Self::Kind>>, Fault>> + Send;

    /// The ids under which the resource would be found if it had been created. The engine reads them and checks their
    /// tags, so an id that follows from a name needs no call. Of `spec`, only the claimed fields are sure to be set.
    fn find(&self, spec: &Self::Kind, search: &Search) -> impl Future<Output = Result<Vec<String>, Fault>> + Send;

    /// Makes one call that creates the resource with its tags, and returns its id. `token` is the same when the call
    /// is repeated. What one call cannot set is left to `update`.
    fn create(&self, spec: &Self::Kind, token: &str) -> impl Future<Output = Result<String, Fault>> + Send;

    /// Brings some or all of the changed fields to their wanted values. It is called until none is left.
    fn update(&self, update: &Update<Self::Kind>) -> impl Future<Output = Result<(), Fault>> + Send {
        let fields = update.changed.iter().cloned().collect::<Vec<_>>().join(", ");
        async move { Err(Fault::refused(format!("{fields} cannot be changed in place"))) }
    }

    /// Starts the deletion. The engine then reads until the resource is gone.
    fn delete(
        &self,
        target: &Target<Self::Kind>,
        deletion: &Deletion,
    ) -> impl Future<Output = Result<(), Fault>> + Send;

    /// What others have put in it that `delete` removes too, for the plan of a `destroy` to list.
    fn collateral(&self, _target: &Target<Self::Kind>) -> impl Future<Output = Result<Vec<String>, Fault>> + Send {
        async { Ok(Vec::new()) }
    }

    /// Whether `destroy` should keep it. Asked only of kinds with [`Guard::Data`](crate::Guard::Data).
    fn holds_data(&self, _target: &Target<Self::Kind>) -> impl Future<Output = Result<bool, Fault>> + Send {
        async { Ok(true) }
    }
}

/// A resource to read or delete.
#[derive(Clone, Debug)]
pub struct Target<K> {
    /// What `create` or `find` returned.
    pub id: String,
    /// The spec as last applied, or as being applied.
    pub spec: K,
    /// Whether its deletion has been asked for.
    pub deleting: bool,
}

/// A resource as its service reports it.
#[derive(Clone, Debug)]
pub struct Live<K> {
    /// Its id.
    pub id: String,
    /// Its fields. Those that are create-only or settings may be left at their defaults.
    pub spec: K,
    /// Where it is in its life.
    pub status: Status,
    pub(crate) outputs: BTreeMap<String, String>,
    pub(crate) incarnation: Option<String>,
}

/// Where a resource is in its life.
#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    /// It can be used and changed.
    Ready,
    /// It is on its way, with what the service says of it.
    Pending(String),
    /// It exists and can be changed, but does not work yet. It may recover.
    Degraded(String),
    /// It will never work.
    Failed {
        /// The service's reason.
        reason: String,
        /// Whether deleting it and creating it again at once is likely to help.
        retry: bool,
    },
    /// It is being deleted.
    Deleting,
    /// It is deleted, but `update` can still bring it back. Some field of its spec must show the difference.
    Restorable,
}

impl<K> Live<K> {
    /// A resource that is ready.
    pub fn new(id: impl Into<String>, spec: K) -> Self {
        Self { id: id.into(), spec, status: Status::Ready, outputs: BTreeMap::new(), incarnation: None }
    }

    /// Sets the status.
    pub fn status(self, status: Status) -> Self {
        Self { status, ..self }
    }

    /// Sets an output, if the service has reported it yet.
    pub fn output(mut self, output: Output<K>, value: Option<impl Into<String>>) -> Self {
        self.outputs.extend(value.map(|value| (output.name.to_owned(), value.into())));
        self
    }

    /// For a kind whose id is a name: something that differs once it has been deleted and made again, such as a hidden
    /// id or the time of creation. It keeps a namesake from being taken for ours.
    pub fn incarnation(self, value: Option<impl ToString>) -> Self {
        Self { incarnation: value.map(|value| value.to_string()), ..self }
    }

    /// The same resource, with its outputs, as one of another kind.
    pub fn with_spec<T>(self, spec: T) -> Live<T> {
        let Self { id, status, outputs, incarnation, .. } = self;
        Live { id, spec, status, outputs, incarnation }
    }

    pub(crate) fn try_map<T, E>(self, convert: impl FnOnce(K) -> Result<T, E>) -> Result<Live<T>, E> {
        let Self { id, spec, status, outputs, incarnation } = self;
        Ok(Live { id, spec: convert(spec)?, status, outputs, incarnation })
    }
}

/// What to look for in [`Driver::find`].
#[derive(Clone, Debug)]
pub struct Search {
    /// Tags that every match carries.
    pub tags: Tags,
    /// The stack's name, with which the names that it makes begin.
    pub stack: String,
    /// State is lost: return every resource of this kind that may be the stack's, whatever its name.
    pub whole_stack: bool,
}

impl Search {
    /// Whether a resource with these tags is one of those looked for.
    pub fn matches(&self, tags: &Tags) -> bool {
        self.tags.iter().all(|(key, value)| tags.get(key) == Some(value))
    }
}

/// A change to make in place.
pub struct Update<K> {
    /// The resource's id.
    pub id: String,
    /// The wanted spec. A field that is not ours to change holds its live value.
    pub want: K,
    /// The live spec. Keyed maps hold only the keys that are ours, so one that `want` lacks is to be removed.
    pub live: K,
    /// For waiting on an operation that the update starts.
    pub pace: Pace,
    pub(crate) changed: BTreeSet<String>,
    pub(crate) outputs: BTreeMap<String, String>,
}

impl<K> Update<K> {
    /// Whether any of `fields` differs.
    pub fn changed(&self, fields: &[&str]) -> bool {
        fields.iter().any(|field| self.changed.contains(*field))
    }

    /// An output of the live resource.
    pub fn output(&self, output: Output<K>) -> Result<&str, Fault> {
        let missing = || Fault::refused(format!("the service reported no {} for {}", output.name, self.id));
        self.outputs.get(output.name).map(String::as_str).ok_or_else(missing)
    }
}

/// The circumstances of a deletion.
#[derive(Clone)]
pub struct Deletion {
    /// The whole stack is going, or the [`Guard::Identity`](crate::Guard::Identity) resource that this one depends on, so
    /// nothing needs to be moved out of the way first. For data, only the former counts.
    pub whole_stack: bool,
    /// Data must outlive the resource, in a snapshot or a recovery window.
    pub keep_data: bool,
    /// The id to give to what it [`leaves`](crate::Rules::leaves), if it is to leave anything.
    pub remnant: Option<String>,
    /// For waiting on what must happen first.
    pub pace: Pace,
}

impl Deletion {
    /// Whether the user has agreed to lose what a resource with [`Guard::Data`](crate::Guard::Data) holds: by naming it
    /// in an apply, or by asking a destroy to delete data.
    pub fn may_empty(&self) -> bool {
        !self.whole_stack || !self.keep_data
    }
}
