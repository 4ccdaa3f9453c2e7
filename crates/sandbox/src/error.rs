//! An error as AWS sends it.

use std::fmt;

use serde_json::Value;

const NOT_IMPLEMENTED: &str = "SandboxNotImplemented";

/// An AWS error answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AwsError {
    /// The HTTP status.
    pub status: u16,
    /// The code as sent on the wire, such as `InvalidVpcID.NotFound`.
    pub code: String,
    /// The text for people.
    pub message: String,
}

pub(crate) type Result<T = ()> = std::result::Result<T, AwsError>;
pub(crate) type Answer = Result<Value>;

impl AwsError {
    /// An error with the status that the service's model gives its code, or else 400.
    pub fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self { status: 400, code: code.into(), message: message.into() }
    }

    /// The same error with another HTTP status.
    pub fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    /// No client retries a 501, so a gap in the sandbox shows at once.
    pub(crate) fn not_implemented(what: impl fmt::Display) -> Self {
        Self::new(NOT_IMPLEMENTED, format!("The sandbox does not implement {what}")).with_status(501)
    }

    pub(crate) fn broken(what: impl fmt::Display) -> Self {
        Self::new("SandboxFailure", format!("The sandbox failed: {what}")).with_status(501)
    }

    pub(crate) fn is_not_implemented(&self) -> bool {
        self.code == NOT_IMPLEMENTED
    }

    pub(crate) fn is_not_found(&self) -> bool {
        self.code.contains("NotFound") || self.code.starts_with("NoSuch")
    }
}

impl fmt::Display for AwsError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.code, self.message)
    }
}

impl std::error::Error for AwsError {}

/// Turns "not found" into `None`.
pub(crate) fn found<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.is_not_found() => Ok(None),
        other => other.map(Some),
    }
}

/// Returns an error of the given code and formatted message.
macro_rules! refuse {
    ($code:expr, $($message:tt)+) => {
        return Err($crate::error::AwsError::new($code, format!($($message)+)))
    };
}

/// Refuses unless the condition holds.
macro_rules! require {
    ($condition:expr, $($refusal:tt)+) => {
        if !$condition {
            refuse!($($refusal)+);
        }
    };
}
