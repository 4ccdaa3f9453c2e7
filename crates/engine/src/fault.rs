use std::fmt;
use std::time::Duration;

use serde::Serialize;

/// A call that failed, and what the engine should make of it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Fault {
    /// Whether to try again.
    #[serde(skip)]
    pub class: Class,
    /// The call, such as `ec2:CreateVpc`.
    pub call: Option<String>,
    /// The service's error code.
    pub code: Option<String>,
    /// What happened.
    pub message: String,
    /// What to do next.
    pub hint: Option<String>,
}

/// The kinds of failure that the engine tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    /// Trying again will not help.
    Refused,
    /// It may pass within this long: throttling, a change that is still spreading, a resource still in use.
    Passing(Duration),
    /// No answer, or a server error. The call may have taken effect.
    Unsure,
    /// Something holds the name.
    Exists,
    /// The resource, or one that the call names, is not there or not visible yet.
    NotFound,
    /// The credentials are missing or have expired, so no other call will work either.
    Credentials,
    /// This caller cannot look there at all. A plan goes on, and names what it could not check.
    Unreachable,
}

impl Fault {
    /// A failure of any class.
    pub fn new(class: Class, message: impl Into<String>) -> Self {
        Self { class, call: None, code: None, message: message.into(), hint: None }
    }

    /// A failure that trying again will not mend.
    pub fn refused(message: impl Into<String>) -> Self {
        Self::new(Class::Refused, message)
    }

    /// The answer to a create or a delete, from the driver of a kind that stands for somebody else's resource.
    pub fn only_read(id: &str) -> Self {
        Self::refused(format!("{id} is only looked up, and never made or deleted")).hint("check that it exists")
    }

    /// Says what to do next.
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Changes its class.
    pub fn class(self, class: Class) -> Self {
        Self { class, ..self }
    }

    /// Whether the service answered with this code.
    pub fn is(&self, code: &str) -> bool {
        self.code.as_deref().is_some_and(|own| own.eq_ignore_ascii_case(code))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.call, &self.code) {
            (Some(call), Some(code)) => write!(f, "{call} failed with {code}: {}", self.message),
            (Some(call), None) => write!(f, "{call} failed: {}", self.message),
            (None, _) => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Fault {}
