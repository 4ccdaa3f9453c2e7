//! What was last applied, and how it is kept safe.

mod codec;
mod folder;
mod journal;
mod memory;
mod model;
mod store;
mod watched;

pub use codec::{FORMAT_VERSION, load, load_checkpoint};
pub use folder::FolderStore;
pub(crate) use journal::Journal;
pub use journal::Session;
pub use memory::MemoryStore;
pub(crate) use model::Edit;
pub use model::{Dependency, Identity, Phase, Record, State};
pub use store::{Checkpoint, Holder, KEPT_CHECKPOINTS, Store, Stored, Writer};
pub use watched::{Watched, Watcher, Write};
