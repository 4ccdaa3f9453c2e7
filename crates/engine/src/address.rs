use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Where a resource stands in the file, such as `managedNodeGroups.system.role`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Address(Arc<str>);

impl Address {
    /// The address as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// An address one level below this one.
    pub fn child(&self, name: impl fmt::Display) -> Self {
        format!("{self}.{name}").into()
    }

    /// The first level: the section of the file.
    pub fn section(&self) -> &str {
        self.0.split('.').next().unwrap_or_default()
    }

    /// Whether this is `prefix` or lies below it. `nodeGroups.a` does not cover `nodeGroups.ab`.
    pub fn is_within(&self, prefix: &Address) -> bool {
        self.below(prefix).is_some()
    }

    /// This address after everything within `from` has moved to `to`.
    pub fn moved(&self, from: &Address, to: &Address) -> Option<Self> {
        self.below(from).map(|rest| format!("{to}{rest}").into())
    }

    fn below(&self, prefix: &Address) -> Option<&str> {
        self.0.strip_prefix(prefix.as_str()).filter(|rest| rest.is_empty() || rest.starts_with('.'))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl From<&str> for Address {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl From<String> for Address {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl From<&Address> for Address {
    fn from(address: &Address) -> Self {
        address.clone()
    }
}
