use std::fmt;
use std::path::PathBuf;

use eksctl_config::Config;

/// Where state is kept.
#[derive(Clone, Debug, PartialEq)]
pub enum StateLocation {
    /// A folder on this machine.
    Folder(PathBuf),
    /// A place in a bucket.
    S3 {
        /// The bucket's name.
        bucket: String,
        /// The start of every key, with no slash at either end. It may be empty.
        prefix: String,
    },
}

impl StateLocation {
    /// `chosen` if there is one, else the config's `state.location`, else `state/` in the working folder.
    pub fn of(config: &Config, chosen: Option<&Self>) -> Result<Self, String> {
        chosen.cloned().map_or_else(|| config.state.location.as_deref().unwrap_or("state").parse(), Ok)
    }
}

/// The name of a stack's state within its location.
pub fn state_name(cluster: &str, region: &str) -> String {
    format!("{cluster}.{region}")
}

impl std::str::FromStr for StateLocation {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once("://") {
            None if !text.is_empty() => Ok(Self::Folder(text.into())),
            Some(("s3", rest)) if !rest.is_empty() && !rest.starts_with('/') => {
                let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
                Ok(Self::S3 { bucket: bucket.to_owned(), prefix: prefix.trim_matches('/').to_owned() })
            }
            _ => Err(format!("`{text}` is neither a folder nor s3://bucket/prefix")),
        }
    }
}

impl fmt::Display for StateLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(path) => path.display().fmt(f),
            Self::S3 { bucket, prefix } => write!(f, "s3://{bucket}/{prefix}"),
        }
    }
}
