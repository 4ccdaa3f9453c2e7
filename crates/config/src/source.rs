//! The text of one file.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::Diagnostic;
use crate::limits::{MAX_FILE_BYTES, MIB};

/// One YAML or JSON file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Source {
    /// Names the file in errors, and is what the paths in it are relative to.
    pub path: PathBuf,
    /// Its contents.
    pub text: String,
}

impl Source {
    /// A file whose text is already in memory.
    pub fn new(path: impl Into<PathBuf>, text: impl Into<String>) -> Self {
        Self { path: path.into(), text: text.into() }
    }

    pub(crate) fn read(path: &Path) -> Result<Self, Diagnostic> {
        let mut bytes = Vec::new();
        File::open(path).and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)).map_err(
            |error| {
                Diagnostic::new(format!("cannot read {}: {error}", path.display()))
                    .with_hint("give the path of a YAML or JSON file that you may read")
            },
        )?;
        check_size(path, bytes.len())?;
        let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
        if malformed {
            let line = text.chars().take_while(|&c| c != char::REPLACEMENT_CHARACTER).filter(|&c| c == '\n').count();
            return Err(Diagnostic::new(format!("{} is not UTF-8 text, at line {}", path.display(), line + 1))
                .with_hint("save it as UTF-8"));
        }
        Ok(Self::new(path, text))
    }
}

pub(crate) fn check_size(path: &Path, bytes: usize) -> Result<(), Diagnostic> {
    if bytes <= MAX_FILE_BYTES {
        return Ok(());
    }
    let limit = MAX_FILE_BYTES / MIB;
    Err(Diagnostic::new(format!("{} is larger than the limit of {limit} MiB for one file", path.display()))
        .with_hint("check that it is the right file, or split it into overlays"))
}
