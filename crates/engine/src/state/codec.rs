//! The bytes of checkpoints and journal lines.

use serde::{Deserialize, Serialize};

use super::{Edit, State, Store, Stored};
use crate::Error;

/// The format that this release writes.
pub const FORMAT_VERSION: u32 = 1;

/// One flush of the journal.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Line {
    pub serial: u64,
    pub edits: Vec<Edit>,
}

/// Reads a store's state, with its journal replayed. It takes no lock and writes nothing.
pub async fn load(store: &dyn Store) -> Result<Option<State>, Error> {
    decode(&store.load().await?, &store.location())
}

/// Reads an earlier checkpoint.
pub async fn load_checkpoint(store: &dyn Store, serial: u64) -> Result<State, Error> {
    decode_checkpoint(&store.checkpoint(serial).await?, &format!("{} (checkpoint {serial})", store.location()))
}

pub(super) fn decode(stored: &Stored, location: &str) -> Result<Option<State>, Error> {
    let Some(checkpoint) = &stored.checkpoint else { return Ok(None) };
    let mut state = decode_checkpoint(checkpoint, location)?;
    if let Some(to) = state.moved_to {
        return Err(Error::Moved { location: location.to_owned(), to });
    }
    let damaged = |reason| Error::Damaged { location: location.to_owned(), reason };
    for (index, line) in lines(&stored.journal).enumerate() {
        let line = line.map_err(|error| damaged(format!("line {} of its journal: {error}", index + 1)))?;
        if line.serial.saturating_sub(state.serial) > 1 {
            return Err(damaged(format!("its journal jumps from serial {} to {}", state.serial, line.serial)));
        }
        if line.serial > state.serial {
            state.serial = line.serial;
            line.edits.into_iter().for_each(|edit| state.apply(edit));
        }
    }
    Ok(Some(state))
}

/// A last line without its newline is a write that a crash cut short. Nothing was done on the strength of it.
pub(super) fn lines(journal: &[u8]) -> impl Iterator<Item = serde_json::Result<Line>> {
    journal.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n")).map(serde_json::from_slice)
}

fn decode_checkpoint(bytes: &[u8], location: &str) -> Result<State, Error> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Header {
        format_version: u32,
    }
    let damaged =
        |error: serde_json::Error| Error::Damaged { location: location.to_owned(), reason: error.to_string() };
    let found = serde_json::from_slice::<Header>(bytes).map_err(damaged)?.format_version;
    if found > FORMAT_VERSION {
        return Err(Error::NewerFormat { location: location.to_owned(), found, supported: FORMAT_VERSION });
    }
    serde_json::from_slice(bytes).map_err(damaged)
}

pub(super) fn with_newline(json: serde_json::Result<Vec<u8>>, location: &str) -> Result<Vec<u8>, Error> {
    let mut bytes =
        json.map_err(|e| Error::Store { location: location.to_owned(), reason: e.to_string(), hint: None })?;
    bytes.push(b'\n');
    Ok(bytes)
}
